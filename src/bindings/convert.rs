//! JavaScript values in, errors out.

use napi::bindgen_prelude::{
    FromNapiValue, JsObjectValue, JsValue, Object, Uint8ArraySlice, Unknown,
};
use napi::{Env, ValueType};

use crate::base::error::{Error, Result};
use crate::base::value::Value;

/// No option is nested deeper, and a cycle ends here.
const DEEPEST: usize = 3;

impl From<napi::Error> for Error {
    fn from(error: napi::Error) -> Self {
        Self::Unsupported(format!(
            "Node refused to read or write a value: {}.\nIf the suite mocks process.env, use a plain object.",
            error.reason
        ))
    }
}

/// Turns a failure into an exception with its `code` and `path`.
pub fn throwing<T>(env: &Env, work: impl FnOnce() -> Result<T>) -> napi::Result<T> {
    work().or_else(|error| {
        let mut exception = env.create_error(napi::Error::from_reason(error.to_string()))?;
        exception.set("code", error.code())?;
        if let Some(path) = error.path() {
            exception.set("path", &*path.to_string_lossy())?;
        }
        Err(exception.to_unknown().into())
    })
}

pub fn value(unknown: Unknown) -> Result<Value> {
    Ok(convert(unknown, 0)?)
}

fn convert(unknown: Unknown, depth: usize) -> napi::Result<Value> {
    Ok(match unknown.get_type()? {
        ValueType::Undefined | ValueType::Null => Value::Absent,
        ValueType::Boolean => Value::Flag(bool::from_unknown(unknown)?),
        ValueType::Number => Value::Number(f64::from_unknown(unknown)?),
        ValueType::String => Value::Text(String::from_unknown(unknown)?),
        ValueType::Object if depth < DEEPEST => {
            convert_object(Object::from_unknown(unknown)?, depth + 1)?
        }
        ValueType::Object => Value::Other("an object".into()),
        ValueType::Function => Value::Other("a function".into()),
        ValueType::Symbol => Value::Other("a symbol".into()),
        _ => Value::Other("another kind of value".into()),
    })
}

fn convert_object(object: Object, depth: usize) -> napi::Result<Value> {
    if object.is_array()? {
        // A sparse array can claim billions of items, and its first hole is already an error.
        let mut items = Vec::new();
        for index in 0..object.get_array_length()? {
            items.push(convert(object.get_element(index)?, depth)?);
            if matches!(items.last(), Some(Value::Absent)) {
                break;
            }
        }
        return Ok(Value::List(items));
    }
    // By name, because each vm context has classes of its own. A Map would otherwise pass for an empty object.
    let class = object.get_named_property::<Unknown>("constructor")?;
    let class = if class.get_type()? == ValueType::Function {
        Object::from_unknown(class)?.get::<String>("name")?
    } else {
        None
    };
    Ok(match class.as_deref().unwrap_or_default() {
        "Buffer" | "Uint8Array" if object.is_typedarray()? => {
            Value::Bytes(Uint8ArraySlice::from_unknown(object.to_unknown())?.to_vec())
        }
        "" | "Object" => Value::Map(entries(&object, |value| convert(value, depth))?),
        class => Value::Other(format!("an instance of {class}")),
    })
}

pub fn entries<T>(
    object: &Object,
    convert: impl Fn(Unknown) -> napi::Result<T>,
) -> napi::Result<Vec<(String, T)>> {
    let keys = object.get_property_names()?;
    let entry = |index| {
        let key = keys.get_element::<Unknown>(index)?;
        Ok((
            String::from_unknown(key)?,
            convert(object.get_property_unchecked(key)?)?,
        ))
    };
    (0..keys.get_array_length_unchecked()?).map(entry).collect()
}
