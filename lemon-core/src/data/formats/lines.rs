use std::collections::VecDeque;
use std::io::{BufRead, BufReader};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{Bytes, unreadable};
use crate::{Error, Result};

/// The longest line, or row of several lines, in bytes.
pub(super) const MAX_LINE: usize = 4 << 20;

/// A line's number, from 1, and its text.
pub(super) type Line = (usize, String);

/// The lines of UTF-8 or UTF-16 text, whichever of LF, CRLF and CR ends them.
pub(super) struct Lines {
    pub name: String,
    input: BufReader<Bytes>,
    ahead: VecDeque<Line>,
    count: usize,
}

impl Lines {
    pub fn new(name: &str, bytes: Bytes) -> Self {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Self { name: name.into(), input: BufReader::new(Box::new(text)), ahead: VecDeque::new(), count: 0 }
    }

    /// Up to `count` lines, which [`next`](Self::next) will still give.
    pub fn preview(&mut self, count: usize) -> Result<Vec<Line>> {
        while self.ahead.len() < count {
            let Some(line) = self.read()? else { break };
            self.ahead.push_back(line);
        }
        Ok(self.ahead.iter().take(count).cloned().collect())
    }

    pub fn error(&self, line: usize, message: impl ToString) -> Error {
        Error::data(format!("{}:{line}", self.name), message)
    }

    fn buffer(&mut self) -> Result<&[u8]> {
        self.input.fill_buf().map_err(|error| unreadable(&self.name, &error))
    }

    fn skip(&mut self, byte: u8) -> Result<bool> {
        let found = self.buffer()?.first() == Some(&byte);
        self.input.consume(found.into());
        Ok(found)
    }

    fn read(&mut self) -> Result<Option<Line>> {
        if self.buffer()?.is_empty() {
            return Ok(None);
        }
        self.count += 1;
        let (number, mut line) = (self.count, Vec::new());
        loop {
            let buffer = self.buffer()?;
            let end = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r'));
            let (taken, done) = (end.unwrap_or(buffer.len()), end.is_some() || buffer.is_empty());
            line.extend(&buffer[..taken]);
            self.input.consume(taken);
            if line.len() > MAX_LINE {
                let limit = MAX_LINE >> 20;
                return Err(
                    self.error(number, format!("the line is longer than {limit} MiB, which is the limit"))
                );
            }
            if done {
                break;
            }
        }
        // CR CR LF is one line end: it is what CRLF becomes when Windows writes it as text.
        if self.skip(b'\r')? && self.input.buffer().starts_with(b"\r\n") {
            self.input.consume(1);
        }
        self.skip(b'\n')?;
        match String::from_utf8(line) {
            Ok(text) if !text.contains('\0') => Ok(Some((number, text))),
            _ => {
                Err(self
                    .error(number, "the encoding is not UTF-8; save the file as \"CSV UTF-8\" or as xlsx"))
            }
        }
    }
}

impl Iterator for Lines {
    type Item = Result<Line>;

    fn next(&mut self) -> Option<Self::Item> {
        self.ahead.pop_front().map(Ok).or_else(|| self.read().transpose())
    }
}
