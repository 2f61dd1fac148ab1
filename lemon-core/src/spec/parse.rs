//! Splits RON text into a tree. The `ron` crate reads the numbers and strings at its leaves.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::tree::{Document, Field, Node, Place, Value};
use crate::{Error, Result};

const MAX_BYTES: u64 = 1 << 20;
pub(super) const MAX_NESTING: usize = 64;

impl Node {
    /// Reads a spec file.
    pub fn read(path: &Path) -> Result<Self> {
        let (file, mut text) = (std::fs::File::open(path).map_err(Error::io(path))?, String::new());
        let mut decoded = encoding_rs_io::DecodeReaderBytes::new(file).take(MAX_BYTES + 1);
        decoded.read_to_string(&mut text).map_err(Error::io(path))?;
        let name = path.display().to_string();
        if text.len() as u64 > MAX_BYTES {
            return Err(Error::Spec { place: name, message: "a spec can be at most 1 MiB".into() });
        }
        parse(Document { name, file: Some(path.to_owned()), text, has_lines: true })
    }

    /// Parses a spec, which errors will call `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        parse(Document { name: name.into(), file: None, text: text.into(), has_lines: text.contains('\n') })
    }

    /// Parses a command-line argument, where a file name needs no quotes.
    pub fn argument(name: &str, text: &str) -> Result<Self> {
        Self::parse(name, text).or_else(|error| {
            match text.trim_start().starts_with(['(', '[', '{', '"']) || text.ends_with(')') {
                true => Err(error),
                false => Self::parse(name, &format!("{text:?}")),
            }
        })
    }
}

fn parse(document: Document) -> Result<Node> {
    let mut parser = Parser { document: Arc::new(document), offset: 0 };
    parser.eat('\u{feff}')?;
    // Extensions change nothing here: `Some` and newtypes are always optional.
    while parser.eat('#')? {
        parser.offset += parser.rest().find(']').map_or(0, |end| end + 1);
    }
    let node = parser.node(0)?;
    parser.skip_space()?;
    if parser.rest().is_empty() { Ok(node) } else { Err(parser.expected("the end of the spec")) }
}

struct Parser {
    document: Arc<Document>,
    offset: usize,
}

impl Parser {
    fn node(&mut self, depth: usize) -> Result<Node> {
        self.skip_space()?;
        let place = self.place();
        if depth > MAX_NESTING {
            return Err(place.error(format!("a spec can nest at most {MAX_NESTING} levels")));
        }
        let value = if self.eat('[')? {
            Value::Items {
                name: None,
                brackets: true,
                items: self.until(']', |parser| parser.node(depth + 1))?,
            }
        } else if self.eat('{')? {
            Value::Fields { name: None, braces: true, fields: self.fields('}', depth)? }
        } else if self.eat('(')? {
            self.parenthesised(None, depth)?
        } else {
            let token = self.token()?;
            let is_word = token.starts_with(char::is_alphabetic)
                && token.chars().all(|c| c.is_alphanumeric() || c == '_');
            if is_word && self.eat('(')? {
                self.parenthesised(Some(token), depth)?
            } else if is_word && token.starts_with(char::is_uppercase) {
                Value::Fields { name: Some(token), braces: false, fields: Vec::new() }
            } else {
                Value::Atom(token)
            }
        };
        Ok(Node { value, place })
    }

    fn parenthesised(&mut self, name: Option<String>, depth: usize) -> Result<Value> {
        let start = self.offset;
        let has_fields = self.eat(')')? || (self.token().is_ok() && self.eat(':')?);
        self.offset = start;
        Ok(match has_fields {
            true => Value::Fields { name, braces: false, fields: self.fields(')', depth)? },
            false => Value::Items {
                name,
                brackets: false,
                items: self.until(')', |parser| parser.node(depth + 1))?,
            },
        })
    }

    fn fields(&mut self, close: char, depth: usize) -> Result<Vec<Field>> {
        let mut seen = std::collections::HashSet::new();
        self.until(close, |parser| {
            let place = parser.place();
            let key = Node { value: Value::Atom(parser.token()?), place: place.clone() }.text();
            let key = key.ok_or_else(|| place.error("this is not a valid string"))?;
            if !seen.insert(key.clone()) {
                return Err(place.error(format!("`{key}` is given twice")));
            }
            if !parser.eat(':')? {
                return Err(parser.expected("`:`"));
            }
            Ok(Field { key, node: parser.node(depth + 1)?, place })
        })
    }

    /// Entries with commas between them, up to and including `close`.
    fn until<T>(&mut self, close: char, mut entry: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut entries = Vec::new();
        while !self.eat(close)? {
            if self.rest().is_empty() {
                return Err(self.expected(&format!("`{close}`")));
            }
            entries.push(entry(self)?);
            if !self.eat(',')? && !self.rest().starts_with(close) {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(entries)
    }

    /// A string, a number or a word.
    fn token(&mut self) -> Result<String> {
        let rest = self.rest();
        let length =
            if rest.strip_prefix('r').map_or(rest, |raw| raw.trim_start_matches('#')).starts_with('"') {
                let mut reader =
                    ron::Deserializer::from_str(rest).map_err(|error| self.place().error(error.code))?;
                <String as serde::Deserialize>::deserialize(&mut reader)
                    .map_err(|error| self.place().error(error))?;
                rest.len() - reader.remainder().len()
            } else {
                rest.find(|c: char| !c.is_alphanumeric() && !"_.+-".contains(c)).unwrap_or(rest.len())
            };
        if length == 0 {
            return Err(self.expected("a value"));
        }
        let token = rest[..length].to_owned();
        self.offset += length;
        Ok(token)
    }

    fn eat(&mut self, letter: char) -> Result<bool> {
        self.skip_space()?;
        let found = self.rest().starts_with(letter);
        self.offset += if found { letter.len_utf8() } else { 0 };
        Ok(found)
    }

    fn skip_space(&mut self) -> Result<()> {
        loop {
            self.offset += self.rest().len() - self.rest().trim_start().len();
            let rest = self.rest();
            self.offset += if rest.starts_with("//") {
                rest.find('\n').unwrap_or(rest.len())
            } else if rest.starts_with("/*") {
                rest.find("*/").ok_or_else(|| self.place().error("this comment is never closed"))? + 2
            } else {
                return Ok(());
            };
        }
    }

    fn expected(&self, what: &str) -> Error {
        let found = self.rest().chars().next().map_or("the end".to_owned(), |letter| format!("`{letter}`"));
        self.place().error(format!("expected {what}, found {found}"))
    }

    fn rest(&self) -> &str {
        &self.document.text[self.offset..]
    }

    fn place(&self) -> Place {
        Place { document: self.document.clone(), offset: self.offset }
    }
}
