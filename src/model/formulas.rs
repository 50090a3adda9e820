//! The arithmetic and the memory traffic of one call of an operator, from its recorded arguments.
//!
//! A multiply and an add are two FLOPs. The bytes are the least that must move: each input is read once, and each
//! output is written once. Wrappers such as `aten::linear` have no formula, or their work would count twice.

use super::tensors::{ElementType, OperatorArguments, Tensor};
use crate::run::PeakKind;

/// The backward pass of fused attention computes the scores again, and moves the gradients too.
const ATTENTION_BACKWARD_FLOPS: f64 = 2.5;
const ATTENTION_BACKWARD_BYTES: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Work {
    pub flops: f64,
    pub bytes: f64,
    /// Nothing for integers.
    pub arithmetic: Option<PeakKind>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AttentionArguments {
    /// The position of Q. K and V follow it, and in the backward pass the gradient precedes it.
    query: usize,
    /// 1 for the layout `[batch, heads, length, size]`, and 2 for `[batch, length, heads, size]`.
    heads_axis: usize,
    causal_flag: usize,
    /// The position of the left edge of a sliding window, if the operator has one.
    window: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Formula {
    /// With the position of the left matrix. A bias precedes it.
    Matmul(usize),
    /// FP8 inputs and a 16-bit output.
    ScaledMatmul,
    Convolution,
    ConvolutionBackward,
    Attention(AttentionArguments),
    /// With the number of inputs.
    Elementwise(usize),
    Copy,
    Fill,
    Reduction,
}

const UNARY: &str = "relu gelu silu sigmoid tanh hardtanh hardswish leaky_relu elu softplus clamp clamp_min clamp_max \
    exp log sqrt rsqrt reciprocal neg abs sin cos erf _softmax _log_softmax native_layer_norm native_group_norm \
    _fused_rms_norm native_batch_norm cudnn_batch_norm miopen_batch_norm native_dropout";
const BINARY: &str = "add sub mul div pow maximum minimum lerp threshold_backward gelu_backward silu_backward \
    sigmoid_backward tanh_backward hardtanh_backward _softmax_backward_data _log_softmax_backward_data \
    native_layer_norm_backward native_batch_norm_backward cudnn_batch_norm_backward miopen_batch_norm_backward \
    native_dropout_backward";
const TERNARY: &str = "addcmul addcdiv";

impl Formula {
    pub fn of(operator: &str) -> Option<Self> {
        let attention = |query, heads_axis, causal_flag, window| {
            Self::Attention(AttentionArguments { query, heads_axis, causal_flag, window })
        };
        let name = operator.strip_prefix("aten::").or(operator.strip_prefix("flash_attn::"))?;
        // An operator that works in place has the same formula.
        let name = name.strip_suffix('_').unwrap_or(name);
        let is_among = |names: &str| names.split_whitespace().any(|known| known == name);
        Some(match name {
            "mm" | "bmm" => Self::Matmul(0),
            "addmm" | "baddbmm" | "_addmm_activation" => Self::Matmul(1),
            "_scaled_mm" => Self::ScaledMatmul,
            // The vendors' operators inside these order their arguments in several ways.
            "convolution" | "_convolution" => Self::Convolution,
            "convolution_backward" => Self::ConvolutionBackward,
            "_scaled_dot_product_flash_attention" => attention(0, 1, 4, None),
            "_scaled_dot_product_efficient_attention" | "_scaled_dot_product_cudnn_attention" => {
                attention(0, 1, 6, None)
            }
            "_scaled_dot_product_flash_attention_backward" | "_scaled_dot_product_efficient_attention_backward" => {
                attention(1, 1, 11, None)
            }
            "_scaled_dot_product_cudnn_attention_backward" => attention(1, 1, 14, None),
            "_flash_attention_forward" => attention(0, 2, 8, Some(11)),
            "_flash_attention_backward" => attention(1, 2, 11, Some(15)),
            "_flash_attn_forward" => attention(0, 2, 5, Some(6)),
            "_flash_attn_backward" => attention(1, 2, 11, Some(12)),
            "copy" => Self::Copy,
            "fill" | "zero" => Self::Fill,
            "sum" | "mean" => Self::Reduction,
            _ if is_among(UNARY) => Self::Elementwise(1),
            _ if is_among(BINARY) => Self::Elementwise(2),
            _ if is_among(TERNARY) => Self::Elementwise(3),
            _ => return None,
        })
    }

    pub fn is_matmul(self) -> bool {
        matches!(self, Self::Matmul(_) | Self::ScaledMatmul)
    }

    /// Whether an operator with this formula, around one with the other, stands for the same work.
    pub fn wraps(self, inner: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&inner)
    }

    /// Nothing where an argument that the formula needs was not recorded.
    pub fn work(self, arguments: &OperatorArguments) -> Option<Work> {
        match self {
            Self::Matmul(left) => matmul(arguments, left, None),
            Self::ScaledMatmul => matmul(arguments, 0, Some(2)),
            Self::Convolution => convolution(arguments),
            Self::ConvolutionBackward => convolution_backward(arguments),
            Self::Attention(positions) => attention(arguments, positions),
            Self::Elementwise(inputs) => elementwise(arguments, inputs),
            Self::Copy => {
                let (destination, source) = (arguments.tensor(0)?, arguments.tensor(1)?);
                Some(work(0.0, destination.bytes() + source.bytes(), destination.element))
            }
            Self::Fill => arguments.tensor(0).map(|output| work(0.0, output.bytes(), output.element)),
            Self::Reduction => reduction(arguments),
        }
    }
}

fn work(flops: f64, bytes: f64, element: ElementType) -> Work {
    Work { flops, bytes, arithmetic: element.arithmetic }
}

fn bytes_of(elements: f64, element: ElementType) -> f64 {
    elements * f64::from(element.bytes)
}

fn matmul(arguments: &OperatorArguments, left_position: usize, output_element_bytes: Option<u8>) -> Option<Work> {
    let (left, right) = (arguments.tensor(left_position)?, arguments.tensor(left_position + 1)?);
    let ([batch @ .., m, k], [.., inner, n]) = (&left.shape[..], &right.shape[..]) else { return None };
    if k != inner {
        return None;
    }
    let output_elements = batch.iter().product::<f64>() * m * n;
    let output_bytes = output_elements * f64::from(output_element_bytes.unwrap_or(left.element.bytes));
    let bias_bytes = arguments.tensor(0).filter(|_| left_position > 0).map_or(0.0, |bias| bias.bytes());
    let wider = if right.element.bytes > left.element.bytes { right.element } else { left.element };
    Some(work(2.0 * output_elements * k, left.bytes() + right.bytes() + bias_bytes + output_bytes, wider))
}

/// The FLOPs of applying a weight at each position of a tensor of `[batch, channels, positions…]`.
fn convolution_flops(applied_at: &[f64], weight: &Tensor) -> Option<f64> {
    let [batch, _, positions @ ..] = applied_at else { return None };
    Some(2.0 * batch * positions.iter().product::<f64>() * weight.elements())
}

fn convolution(arguments: &OperatorArguments) -> Option<Work> {
    let (input, weight) = (arguments.tensor(0)?, arguments.tensor(1)?);
    let ([batch, _, lengths @ ..], [filters, channels, window @ ..]) = (&input.shape[..], &weight.shape[..]) else {
        return None;
    };
    let is_transposed = arguments.flag(6)?;
    // One number stands for all axes.
    let along = |position: usize, axis: usize| {
        arguments.numbers(position).and_then(|list| list.get(axis).or(list.first()).copied())
    };
    let mut output = vec![*batch, if is_transposed { channels * along(8, 0)? } else { *filters }];
    for (axis, (length, window)) in lengths.iter().zip(window).enumerate() {
        let (stride, padding, dilation) = (along(3, axis)?, along(4, axis)?, along(5, axis)?);
        let reach = dilation * (window - 1.0) + 1.0;
        output.push(match is_transposed {
            true => (length - 1.0) * stride - 2.0 * padding + reach + along(7, axis)?,
            false => ((length + 2.0 * padding - reach) / stride).floor() + 1.0,
        });
    }
    let flops = convolution_flops(if is_transposed { &input.shape } else { &output }, &weight)?;
    let bytes = input.bytes() + weight.bytes() + bytes_of(output.iter().product(), input.element);
    Some(work(flops, bytes, input.element))
}

fn convolution_backward(arguments: &OperatorArguments) -> Option<Work> {
    let (gradient, input, weight) = (arguments.tensor(0)?, arguments.tensor(1)?, arguments.tensor(2)?);
    let forward_flops = convolution_flops(if arguments.flag(7)? { &input.shape } else { &gradient.shape }, &weight)?;
    // The first two flags ask for the input's and the weight's gradient. Each reads one of the two and writes the other.
    let gradients = arguments.flags(10)?.into_iter().take(2).filter(|&is_wanted| is_wanted).count() as f64;
    Some(work(
        gradients * forward_flops,
        gradient.bytes() + gradients * (input.bytes() + weight.bytes()),
        input.element,
    ))
}

fn attention(arguments: &OperatorArguments, positions: AttentionArguments) -> Option<Work> {
    let tensor = |offset: usize| arguments.tensor(positions.query + offset).filter(|tensor| tensor.shape.len() == 4);
    // Packed sequences have three dimensions, and their lengths are not recorded.
    let (query, key, value) = (tensor(0)?, tensor(1)?, tensor(2)?);
    let length_axis = 3 - positions.heads_axis;
    let (query_length, key_length) = (query.shape[length_axis], key.shape[length_axis]);
    let window = positions.window.and_then(|position| arguments.numbers(position)?.first().copied());
    let is_causal = arguments.flag(positions.causal_flag)?;
    // With a sliding window, or a causal mask that is no square, the libraries differ in what they skip.
    if window.is_some_and(|window| (0.0..key_length).contains(&window)) || (is_causal && query_length != key_length) {
        return None;
    }
    let queries = query.shape[0] * query.shape[positions.heads_axis] * query_length;
    let scores = queries * key_length * if is_causal { 0.5 } else { 1.0 };
    let flops = 2.0 * scores * (query.shape[3] + value.shape[3]);
    let bytes = query.bytes() + key.bytes() + value.bytes() + bytes_of(queries * value.shape[3], query.element);
    Some(match positions.query > 0 {
        true => work(flops * ATTENTION_BACKWARD_FLOPS, bytes * ATTENTION_BACKWARD_BYTES, query.element),
        false => work(flops, bytes, query.element),
    })
}

/// One FLOP for each element of the output, which has the inputs' broadcast shape and their widest type.
fn elementwise(arguments: &OperatorArguments, input_count: usize) -> Option<Work> {
    let positions = (0..input_count).filter(|&position| !arguments.is_scalar(position));
    let inputs: Vec<Tensor> = positions.map(|position| arguments.tensor(position)).collect::<Option<_>>()?;
    let dimensions = inputs.iter().map(|input| input.shape.len()).max()?;
    let length = |from_last: usize| {
        inputs.iter().filter_map(|input| input.shape.iter().nth_back(from_last)).fold(0.0, |a, &b| b.max(a))
    };
    let output_elements: f64 = (0..dimensions).map(length).product();
    let widest =
        inputs.iter().map(|input| input.element).max_by_key(|element| (element.arithmetic.is_some(), element.bytes))?;
    let bytes = inputs.iter().map(Tensor::bytes).sum::<f64>() + bytes_of(output_elements, widest);
    Some(work(output_elements, bytes, widest))
}

fn reduction(arguments: &OperatorArguments) -> Option<Work> {
    let input = arguments.tensor(0)?;
    let dimensions = input.shape.len() as f64;
    // Where the axes are not recorded, the output is taken to be one element.
    let axes = arguments.numbers(1).filter(|axes| !axes.is_empty());
    let is_kept = |axis: usize| {
        axes.as_ref().is_some_and(|axes| axes.iter().all(|summed| summed.rem_euclid(dimensions) != axis as f64))
    };
    let output_elements = (0..input.shape.len()).filter(|&axis| is_kept(axis)).map(|axis| input.shape[axis]).product();
    Some(work(input.elements(), input.bytes() + bytes_of(output_elements, input.element), input.element))
}
