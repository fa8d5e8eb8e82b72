//! JavaScript values in, errors out.

use napi::bindgen_prelude::{
    FromNapiValue, JsObjectValue, JsValue, Object, Uint8ArraySlice, Unknown,
};
use napi::{Env, JsError, ValueType};
use serde::de::DeserializeOwned;

use crate::base::error::{Error, Fault, FloorError, Result};
use crate::options::value::Value;

/// No option is nested deeper.
const DEEPEST: usize = 3;
/// Objects that contain themselves or share their parts would otherwise take memory without end.
const MOST_VALUES: usize = 100_000;

impl From<napi::Error> for Error {
    fn from(error: napi::Error) -> Self {
        FloorError::NodeRefused(error.reason.clone()).into()
    }
}

/// `js/errors.js` makes the error that the user sees. An exception has no room for the path but in its cause.
impl From<Error> for JsError<&'static str> {
    fn from(error: Error) -> Self {
        let mut exception = napi::Error::new(error.code(), &error);
        if let Error::Io { path, .. } = &error {
            exception.cause = Some(napi::Error::from_reason(path.to_string_lossy()).into());
        }
        exception.into()
    }
}

/// For a value of our own JavaScript, which `js/types.d.ts` describes.
pub fn plain<T: DeserializeOwned>(unknown: Unknown) -> Result<T> {
    Ok(Env::from_raw(unknown.value().env).from_js_value(unknown)?)
}

/// For a value of the user's.
pub fn value(unknown: Unknown) -> Result<Value> {
    convert(unknown, 0, &mut 0)
}

/// `depth` objects are around this value, and `count` values came before it.
fn convert(unknown: Unknown, depth: usize, count: &mut usize) -> Result<Value> {
    *count += 1;
    if *count > MOST_VALUES {
        return Err(Fault::TooManyValues.of("The argument"));
    }
    Ok(match unknown.get_type()? {
        ValueType::Undefined | ValueType::Null => Value::Absent,
        ValueType::Boolean => Value::Flag(bool::from_unknown(unknown)?),
        ValueType::Number => Value::Number(f64::from_unknown(unknown)?),
        ValueType::String => Value::Text(String::from_unknown(unknown)?),
        ValueType::Object if depth < DEEPEST => {
            let inner = |value: Unknown| convert(value, depth + 1, count);
            convert_object(Object::from_unknown(unknown)?, inner)?
        }
        ValueType::Object => Value::Other("an object".into()),
        ValueType::Function => Value::Other("a function".into()),
        _ => Value::Other("another kind of value".into()),
    })
}

fn convert_object(
    object: Object,
    mut inner: impl FnMut(Unknown) -> Result<Value>,
) -> Result<Value> {
    if object.is_array()? {
        let items = (0..object.get_array_length()?).map(|index| inner(object.get_element(index)?));
        return items.collect::<Result<_>>().map(Value::List);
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
        "" | "Object" => Value::Map(entries(&object, inner)?),
        class => Value::Other(format!("an instance of {class}")),
    })
}

pub fn entries<'a, T>(
    object: &Object<'a>,
    mut convert: impl FnMut(Unknown<'a>) -> Result<T>,
) -> Result<Vec<(String, T)>> {
    let keys = object.get_property_names()?;
    let mut entries = Vec::new();
    for index in 0..keys.get_array_length_unchecked()? {
        let key = keys.get_element::<Unknown>(index)?;
        let value = convert(object.get_property_unchecked(key)?)?;
        entries.push((String::from_unknown(key)?, value));
    }
    Ok(entries)
}
