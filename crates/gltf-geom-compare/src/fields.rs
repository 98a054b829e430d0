//! What one reader says of a model, as values under names such as `nodes/3/mesh`.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

#[derive(Default)]
pub struct Fields(pub BTreeMap<String, Value>);

/// Adds fields below a name: `put!(fields, "nodes/3", "mesh": 0, "name": "hip")`.
macro_rules! put {
    ($fields:expr, $at:expr, $($name:tt: $value:expr),+ $(,)?) => {{
        $($fields.0.insert(format!("{}/{}", $at, $name), serde_json::json!($value));)+
    }};
}
pub(crate) use put;

impl Fields {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Each of these fields that `ours` lacks, or has with another value.
    pub fn differences(&self, ours: &Self) -> Vec<String> {
        let difference = |(name, theirs): (&String, &Value)| match ours.0.get(name) {
            Some(ours) if is_same(ours, theirs) => None,
            Some(ours) => Some(format!("{name}: ours is {ours}, theirs {theirs}")),
            None => Some(format!("{name}: we have none, and theirs is {theirs}")),
        };
        self.0.iter().filter_map(difference).collect()
    }
}

/// Numbers are compared as `f32`, which is what both readers in Rust give.
fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64().map(|it| it as f32) == b.as_f64().map(|it| it as f32)
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        _ => a == b,
    }
}

/// JSON text as a value.
pub fn parsed(text: Option<impl AsRef<str>>) -> Value {
    let parse = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| text.into());
    text.map_or(Value::Null, |text| parse(text.as_ref()))
}

pub fn digest(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    hasher.finish()
}
