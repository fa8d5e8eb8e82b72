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
        let reason = error.reason.clone();
        FloorError::NodeRefused { reason }.into()
    }
}

/// `js/errors.js` makes the error that the user sees. An exception has no room for the path but in its cause.
impl From<Error> for JsError<&'static str> {
    fn from(error: Error) -> Self {
        let mut exception = napi::Error::new(error.code(), &error);
        exception.cause = error
            .path()
            .map(|path| napi::Error::from_reason(path.to_string_lossy()).into());
        exception.into()
    }
}

/// For a value of our own JavaScript, which `js/types.d.ts` describes.
pub fn plain<T: DeserializeOwned>(unknown: Unknown) -> Result<T> {
    Ok(Env::from_raw(unknown.value().env).from_js_value(unknown)?)
}

/// For a value of the user's.
pub fn value(unknown: Unknown) -> Result<Value> {
    Converter::default().convert(unknown)
}

#[derive(Default)]
struct Converter {
    /// How many objects are around the value at hand.
    depth: usize,
    count: usize,
}

impl Converter {
    fn convert(&mut self, unknown: Unknown) -> Result<Value> {
        self.count += 1;
        if self.count > MOST_VALUES {
            return Err(Fault::TooManyValues.of("The argument"));
        }
        Ok(match unknown.get_type()? {
            ValueType::Undefined | ValueType::Null => Value::Absent,
            ValueType::Boolean => Value::Flag(bool::from_unknown(unknown)?),
            ValueType::Number => Value::Number(f64::from_unknown(unknown)?),
            ValueType::String => Value::Text(String::from_unknown(unknown)?),
            ValueType::Object if self.depth < DEEPEST => {
                self.depth += 1;
                let converted = self.convert_object(Object::from_unknown(unknown)?);
                self.depth -= 1;
                converted?
            }
            ValueType::Object => Value::Other("an object".into()),
            ValueType::Function => Value::Other("a function".into()),
            ValueType::Symbol => Value::Other("a symbol".into()),
            _ => Value::Other("another kind of value".into()),
        })
    }

    fn convert_object(&mut self, object: Object) -> Result<Value> {
        if object.is_array()? {
            return self.convert_array(object);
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
            "" | "Object" => Value::Map(entries(&object, |value| self.convert(value))?),
            class => Value::Other(format!("an instance of {class}")),
        })
    }

    fn convert_array(&mut self, array: Object) -> Result<Value> {
        let mut items = Vec::new();
        for index in 0..array.get_array_length()? {
            items.push(self.convert(array.get_element(index)?)?);
            // A sparse array can claim billions of items, and its first hole is already an error.
            if matches!(items.last(), Some(Value::Absent)) {
                break;
            }
        }
        Ok(Value::List(items))
    }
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
