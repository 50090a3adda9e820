//! The shapes, types and values that PyTorch records for an operator's arguments.

use super::Part;
use crate::run::PeakKind;
use serde_json::Value;

/// The type of a tensor's elements.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ElementType {
    pub bytes: u8,
    /// Nothing for integers and truth values.
    pub arithmetic: Option<PeakKind>,
}

impl ElementType {
    /// Takes both spellings: an operator's `c10::BFloat16` or `long int`, and a collective's `BFloat16` or `Long`.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim_start_matches("c10::").to_ascii_lowercase();
        let (bytes, arithmetic) = match name.as_str() {
            "double" => (8, Some(PeakKind::Fp64)),
            "float" => (4, Some(PeakKind::Fp32)),
            "half" => (2, Some(PeakKind::Fp16)),
            "bfloat16" => (2, Some(PeakKind::Bf16)),
            _ if name.starts_with("float8_") => (1, Some(PeakKind::Fp8)),
            "long" | "long int" | "long long" | "__int64" | "unsigned long" | "long unsigned int" => (8, None),
            "int" | "unsigned int" => (4, None),
            "short" | "short int" | "short unsigned int" => (2, None),
            "bool" | "byte" | "char" | "unsigned char" | "signed char" => (1, None),
            _ => return None,
        };
        Some(Self { bytes, arithmetic })
    }
}

#[derive(Clone, Debug)]
pub struct Tensor {
    /// Floats, because their products pass what an integer holds.
    pub shape: Vec<f64>,
    pub element: ElementType,
    /// Fewer than the shape has where the tensor is expanded.
    stored_elements: f64,
}

impl Tensor {
    pub fn elements(&self) -> f64 {
        self.shape.iter().product()
    }

    pub fn bytes(&self) -> f64 {
        self.stored_elements * f64::from(self.element.bytes)
    }
}

/// An operator's arguments, by position. Whatever was not recorded is nothing.
#[derive(Default)]
pub struct OperatorArguments {
    shapes: Vec<Value>,
    types: Vec<Value>,
    values: Vec<Value>,
    strides: Vec<Value>,
}

fn numbers(list: &Value) -> Option<Vec<f64>> {
    list.as_array()?.iter().map(Value::as_f64).collect()
}

impl OperatorArguments {
    pub fn of(part: &Part, span: usize) -> Self {
        let list = |json| serde_json::from_str(part.strings.text(json)).unwrap_or_default();
        let Some(inputs) = part.arguments.inputs.get(span) else { return Self::default() };
        let shapes = list(part.spans.detail[span]);
        Self { shapes, types: list(inputs.types), values: list(inputs.values), strides: list(inputs.strides) }
    }

    /// Nothing for a scalar, a list or an absent argument.
    pub fn tensor(&self, position: usize) -> Option<Tensor> {
        let shape = numbers(self.shapes.get(position)?)?;
        let type_name = self.types.get(position)?.as_str()?;
        // Old files write `Int` and `Bool` for scalars.
        if shape.is_empty() && type_name.starts_with(char::is_uppercase) {
            return None;
        }
        let strides = self.strides.get(position).and_then(numbers).unwrap_or_default();
        let is_stored = |&(axis, _): &(usize, &f64)| strides.get(axis) != Some(&0.0);
        let stored_elements = shape.iter().enumerate().filter(is_stored).map(|(_, length)| length).product();
        Some(Tensor { element: ElementType::named(type_name)?, shape, stored_elements })
    }

    /// Whether the argument is an operand with no dimensions, whose one value costs nothing to read.
    pub fn is_scalar(&self, position: usize) -> bool {
        self.shapes.get(position).and_then(Value::as_array).is_some_and(Vec::is_empty)
    }

    /// The words of a value: one for a scalar, and one for each item of a list.
    fn words(&self, position: usize) -> Option<impl Iterator<Item = &str>> {
        let text = self.values.get(position)?.as_str().filter(|text| !text.is_empty())?;
        Some(text.trim_matches(['[', ']']).split(',').map(str::trim).filter(|word| !word.is_empty()))
    }

    pub fn numbers(&self, position: usize) -> Option<Vec<f64>> {
        self.words(position)?.map(|word| word.parse().ok()).collect()
    }

    pub fn flags(&self, position: usize) -> Option<Vec<bool>> {
        self.words(position)?.map(|word| word.to_ascii_lowercase().parse().ok()).collect()
    }

    pub fn flag(&self, position: usize) -> Option<bool> {
        self.flags(position)?.first().copied()
    }
}
