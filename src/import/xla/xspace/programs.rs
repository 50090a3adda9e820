//! The programs that an XSpace embeds, which alone tell an op's category and source line.

use super::plane::entry;
use crate::base::{StringId, Strings};
use crate::import::protobuf::{Field, Fields};
use foldhash::HashMap;

const ELEMENTWISE: &str = "abs add and atan2 bitcast-convert cbrt ceil clamp compare complex constant convert cosine \
    divide erf exponential exponential-minus-one floor imag is-finite log log-plus-one logistic maximum minimum \
    multiply negate not or popcnt power real reduce-precision remainder round-nearest-afz round-nearest-even rsqrt \
    select shift-left shift-right-arithmetic shift-right-logical sign sine sqrt subtract tan tanh xor";

#[derive(Clone, Copy)]
pub struct Origin {
    pub category: StringId,
    pub framework_op: StringId,
    pub source: StringId,
}

#[derive(Default)]
pub struct Programs {
    pub names: HashMap<u64, StringId>,
    /// By program and op.
    pub origins: HashMap<(u64, StringId), Origin>,
}

fn nested(fields: Fields<'_>, number: u32) -> Fields<'_> {
    fields.get(number).map_or(Fields::new(&[]), Field::fields)
}

fn text(fields: Fields<'_>, number: u32) -> &str {
    fields.get(number).and_then(|field| str::from_utf8(field.bytes()).ok()).unwrap_or_default()
}

fn category(instruction: Fields) -> String {
    match text(instruction, 2) {
        "fusion" => format!("{} fusion", text(instruction, 11).trim_start_matches('k').to_ascii_lowercase()),
        "copy" | "transpose" | "reshape" => "data formatting".into(),
        opcode if ELEMENTWISE.split(' ').any(|known| known == opcode) => "non-fusion elementwise".into(),
        opcode => opcode.into(),
    }
}

/// Newer programs keep source lines in an index of stack frames, whose ids count from 1.
struct Frames<'a>([Vec<Field<'a>>; 3]);

impl Frames<'_> {
    fn source(&self, metadata: Fields) -> Option<String> {
        let item = |list: usize, holder: Fields, number| {
            self.0[list].get(usize::try_from(holder.get(number)?.uint()).ok()?.checked_sub(1)?).copied()
        };
        if let Some(file) = metadata.get(3) {
            return Some(format!("{}:{}", file.text(), metadata.get(4).map_or(0, Field::int)));
        }
        let location = item(1, item(2, metadata, 15)?.fields(), 1)?.fields();
        Some(format!("{}:{}", item(0, location, 1)?.text(), location.get(3).map_or(0, Field::int)))
    }
}

impl Programs {
    /// Takes a name such as `jit_step(42)`, and gives the program's id.
    pub fn name(&mut self, name: &str, strings: &mut Strings) -> Option<u64> {
        let (module, id) = name.strip_suffix(')')?.rsplit_once('(')?;
        let id = id.parse().ok()?;
        self.names.insert(id, strings.intern(module));
        Some(id)
    }

    /// Takes an entry of the metadata plane's map of events.
    pub fn add(&mut self, bytes: &[u8], strings: &mut Strings) {
        let (key, program) = entry(bytes);
        // Only older writers make the key the program's id.
        let id = self.name(text(program, 2), strings).unwrap_or(key);
        let Some(proto) = program.repeated(5).find_map(|stat| stat.fields().get(6)) else { return };
        let module = nested(proto.fields(), 1);
        let frames = Frames([1, 3, 4].map(|number| nested(module, 17).repeated(number).collect()));
        for instruction in module.repeated(3).flat_map(|it| it.fields().repeated(2)).map(Field::fields) {
            let mut intern = |text: &str| if text.is_empty() { StringId::NONE } else { strings.intern(text) };
            let metadata = nested(instruction, 7);
            let origin = Origin {
                category: intern(&category(instruction)),
                framework_op: intern(text(metadata, 2)),
                source: intern(&frames.source(metadata).unwrap_or_default()),
            };
            self.origins.insert((id, intern(text(instruction, 1))), origin);
        }
    }
}
