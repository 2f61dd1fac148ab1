//! From a tree to typed values. It reads `Name(..)` as a plugin, refuses unknown fields whether
//! or not a plugin's author asked for that, and knows the position of whatever fails.

use std::cell::OnceCell;

use serde::de::value::{BorrowedStrDeserializer, Error as Message};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Error as _, Visitor};

use super::tree::{Node, Place, Value};
use crate::{Result, suggestion};

impl Node {
    /// The value that the tree describes.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T> {
        let culprit = OnceCell::new();
        let reader = Reader { node: self, named: true, culprit: &culprit };
        reader
            .visit(std::marker::PhantomData)
            .map_err(|error| culprit.get().unwrap_or(&self.place).error(error))
    }
}

/// The names of the plugins linked into this program, for `T` such as `Box<dyn View>`.
pub fn registered<T: DeserializeOwned>() -> &'static [&'static str] {
    // typetag keeps its list private, but hands it over when it meets an unknown name.
    let unknown = de::value::MapDeserializer::<_, Failure>::new([("", ())].into_iter());
    match T::deserialize(unknown) {
        Err(Failure::UnknownName(_, names)) => names,
        _ => &[],
    }
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error("unknown name `{0}`; {help}", help = suggestion(.0, *.1))]
    UnknownName(String, &'static [&'static str]),
    #[error(transparent)]
    Other(Message),
}

impl de::Error for Failure {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self::Other(Message::custom(message))
    }

    fn unknown_variant(name: &str, expected: &'static [&'static str]) -> Self {
        Self::UnknownName(name.to_owned(), expected)
    }
}

type Outcome<T> = Result<T, Failure>;

#[derive(Clone, Copy)]
struct Reader<'de> {
    node: &'de Node,
    /// False once the node's name has been read as a plugin's or a variant's.
    named: bool,
    /// The innermost place that failed. Errors cannot carry it, since typetag flattens them to text.
    culprit: &'de OnceCell<Place>,
}

impl<'de> Reader<'de> {
    fn visit<S: DeserializeSeed<'de>>(self, seed: S) -> Outcome<S::Value> {
        seed.deserialize(self).map_err(|error| self.blame(&self.node.place, error))
    }

    fn blame(self, place: &Place, error: Failure) -> Failure {
        self.culprit.get_or_init(|| place.clone());
        error
    }

    fn name(self) -> Option<&'de str> {
        self.node.name().filter(|_| self.named)
    }

    fn child(self, node: &'de Node) -> Self {
        Self { node, named: true, ..self }
    }

    fn unnamed(self) -> Self {
        Self { named: false, ..self }
    }

    fn expected(self, what: impl std::fmt::Display) -> Failure {
        let found: String = self.node.to_string().chars().take(60).collect();
        Failure::custom(format!("expected {what}, found `{found}`"))
    }

    fn atom<T: DeserializeOwned>(self, what: &str) -> Outcome<T> {
        let Value::Atom(raw) = &self.node.value else { return Err(self.expected(what)) };
        ron::from_str(raw).map_err(|_| self.expected(what))
    }

    fn visit_fields<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        let fields = self.node.fields().ok_or_else(|| self.expected("a name, or settings in parentheses"))?;
        let entries = fields.iter().map(|field| (field.key.as_str(), self.child(&field.node)));
        visitor.visit_map(Entries { entries, value: None })
    }
}

macro_rules! atoms {
    ($($what:literal: $($method:ident),* => $visit:ident;)*) => {$($(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
            visitor.$visit(self.atom($what)?)
        }
    )*)*};
}

impl<'de> Deserializer<'de> for Reader<'de> {
    type Error = Failure;

    atoms! {
        "true or false": deserialize_bool => visit_bool;
        "a whole number of at least 0": deserialize_u8, deserialize_u16, deserialize_u32, deserialize_u64 => visit_u64;
        "a whole number": deserialize_i8, deserialize_i16, deserialize_i32, deserialize_i64 => visit_i64;
        "a number": deserialize_f32, deserialize_f64 => visit_f64;
    }

    serde::forward_to_deserialize_any! { char bytes byte_buf identifier ignored_any }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match &self.node.value {
            Value::Atom(raw) => match ron::from_str::<ron::Value>(raw) {
                Ok(value) if value != ron::Value::Unit => {
                    value.deserialize_any(visitor).map_err(Failure::custom)
                }
                _ => self.deserialize_str(visitor),
            },
            Value::Fields { fields, .. } if fields.is_empty() && self.name().is_some() => {
                self.deserialize_str(visitor)
            }
            Value::Items { .. } if self.name().is_none() => self.deserialize_seq(visitor),
            _ => self.deserialize_map(visitor),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        visitor.visit_string(self.node.text().ok_or_else(|| self.expected("a string"))?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match (self.name(), self.node.items()) {
            (Some("None"), None) => visitor.visit_none(),
            (Some("Some"), Some([inner])) => visitor.visit_some(self.child(inner)),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        match self.node.fields() {
            Some([]) => visitor.visit_unit(),
            _ => Err(self.expected("no settings here")),
        }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Outcome<V::Value> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Outcome<V::Value> {
        match self.node.items() {
            Some([inner]) if !self.named => visitor.visit_newtype_struct(self.child(inner)),
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        let items = self.node.items().filter(|_| self.name().is_none());
        visitor.visit_seq(Items {
            reader: self,
            items: items.ok_or_else(|| self.expected("a list in brackets"))?.iter(),
        })
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Outcome<V::Value> {
        match self.node.items() {
            Some(items) if items.len() == length => self.deserialize_seq(visitor),
            _ => Err(self.expected(format!("{length} values in parentheses"))),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        length: usize,
        visitor: V,
    ) -> Outcome<V::Value> {
        self.unnamed().deserialize_tuple(length, visitor)
    }

    /// typetag reads a plugin as a map from its name to its settings.
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Outcome<V::Value> {
        let word = if let Value::Atom(word) = &self.node.value { Some(word.trim_matches('"')) } else { None };
        match self.name().or(word) {
            Some(name) => {
                visitor.visit_map(Entries { entries: [(name, self.unnamed())].into_iter(), value: None })
            }
            None => self.visit_fields(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        known: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        let fields = self.node.fields().filter(|_| self.name().is_none_or(|written| written == name));
        let example =
            || format!("settings in parentheses, such as `({}: ..)`", known.first().unwrap_or(&"name"));
        if let Some(field) =
            fields.ok_or_else(|| self.expected(example()))?.iter().find(|f| !known.contains(&&*f.key))
        {
            let message = format!("unknown field `{}`; {}", field.key, suggestion(&field.key, known));
            return Err(self.blame(&field.place, Failure::custom(message)));
        }
        self.visit_fields(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        match self.name() {
            Some(_) => visitor.visit_enum(self),
            None => Err(Failure::unknown_variant(
                &self.node.text().unwrap_or_else(|| self.node.to_string()),
                variants,
            )),
        }
    }
}

impl<'de> de::EnumAccess<'de> for Reader<'de> {
    type Error = Failure;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Outcome<(S::Value, Self)> {
        let name = BorrowedStrDeserializer::<Failure>::new(self.name().unwrap_or_default());
        Ok((seed.deserialize(name)?, self.unnamed()))
    }
}

impl<'de> de::VariantAccess<'de> for Reader<'de> {
    type Error = Failure;

    fn unit_variant(self) -> Outcome<()> {
        de::Deserialize::deserialize(self)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Outcome<S::Value> {
        if let Some([inner]) = self.node.items() { self.child(inner).visit(seed) } else { self.visit(seed) }
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Outcome<V::Value> {
        self.deserialize_tuple(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        known: &'static [&'static str],
        visitor: V,
    ) -> Outcome<V::Value> {
        self.deserialize_struct("", known, visitor)
    }
}

struct Items<'de> {
    reader: Reader<'de>,
    items: std::slice::Iter<'de, Node>,
}

impl<'de> de::SeqAccess<'de> for Items<'de> {
    type Error = Failure;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        self.items.next().map(|item| self.reader.child(item).visit(seed)).transpose()
    }
}

struct Entries<'de, I> {
    entries: I,
    value: Option<Reader<'de>>,
}

impl<'de, I: Iterator<Item = (&'de str, Reader<'de>)>> de::MapAccess<'de> for Entries<'de, I> {
    type Error = Failure;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<Option<S::Value>> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        self.value = Some(value);
        seed.deserialize(BorrowedStrDeserializer::new(key)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Outcome<S::Value> {
        self.value.take().ok_or_else(|| Failure::custom("a value was read before its name"))?.visit(seed)
    }
}
