//! Parses the subset of Python's expressions that AMD's panel files use.

use std::sync::Arc;

use super::expr::{Expr, FUNCTIONS, OPERATORS, Operator, Term};

/// Python allows as many.
const MAX_NESTING: usize = 200;
/// Sums over 128 channels have some 500 operands. The limit bounds the depth of the tree.
const MAX_OPERANDS: usize = 1500;

/// A formula is malformed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem} at character {position}{}", if near.is_empty() { String::new() } else { format!(", near {near:?}") })]
pub(crate) struct SyntaxError {
    problem: String,
    position: usize,
    near: String,
}

type Parsed = Result<Term, SyntaxError>;

pub(crate) fn parse(text: &str) -> Parsed {
    parse_with(text, &|_| None)
}

/// `terms` gives the meaning of bare names that are not columns.
pub(crate) fn parse_with(text: &str, terms: &dyn Fn(&str) -> Option<Term>) -> Parsed {
    let mut parser = Parser { text, rest: text.trim_start(), terms, nesting: 0, operands: 0 };
    let term = parser.conditional()?;
    if parser.rest.is_empty() { Ok(term) } else { Err(parser.error("expected an operator")) }
}

struct Parser<'a> {
    text: &'a str,
    /// What is left, without leading white space.
    rest: &'a str,
    terms: &'a dyn Fn(&str) -> Option<Term>,
    nesting: usize,
    operands: usize,
}

impl<'a> Parser<'a> {
    fn error(&self, problem: impl Into<String>) -> SyntaxError {
        let position = self.text[..self.text.len() - self.rest.len()].chars().count() + 1;
        SyntaxError {
            problem: problem.into(),
            position,
            near: self.rest.chars().take(20).collect(),
        }
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest.trim_start();
        taken
    }

    fn eat(&mut self, sign: &str) -> bool {
        self.rest.starts_with(sign) && !self.take(sign.len()).is_empty()
    }

    fn expect(&mut self, sign: &str) -> Result<(), SyntaxError> {
        if self.eat(sign) { Ok(()) } else { Err(self.error(format!("expected {sign:?}"))) }
    }

    fn next_word(&self) -> &'a str {
        let end = self.rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        &self.rest[..end.unwrap_or(self.rest.len())]
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.next_word() == word && self.eat(word)
    }

    fn nested(&mut self, inner: fn(&mut Self) -> Parsed) -> Parsed {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(self.error(format!("more than {MAX_NESTING} levels of nesting")));
        }
        let term = inner(self);
        self.nesting -= 1;
        term
    }

    fn conditional(&mut self) -> Parsed {
        let then = self.binary(1)?;
        if !self.eat_word("if") {
            return Ok(then);
        }
        let test = self.binary(1)?;
        if !self.eat_word("else") {
            return Err(self.error("expected \"else\""));
        }
        Ok(Arc::new(Expr::If { test, then, otherwise: self.nested(Self::conditional)? }))
    }

    /// A run of operators that bind at least as tightly as `weakest`.
    fn binary(&mut self, weakest: u8) -> Parsed {
        let mut left = self.operand()?;
        while let Some(&(operator, sign, binding)) =
            OPERATORS.iter().find(|(_, sign, _)| self.rest.starts_with(sign))
            && binding >= weakest
        {
            self.take(sign.len());
            left = Arc::new(Expr::Binary(operator, left, self.binary(binding + 1)?));
            if binding == 1 {
                break;
            }
        }
        Ok(left)
    }

    fn operand(&mut self) -> Parsed {
        self.operands += 1;
        if self.operands > MAX_OPERANDS {
            return Err(self.error(format!("more than {MAX_OPERANDS} operands")));
        }
        if self.eat("(") {
            let inner = self.nested(Self::conditional)?;
            return self.expect(")").map(|()| inner);
        }
        if self.eat("-") {
            return Ok(Expr::binary(
                &Expr::number(0.0),
                Operator::Subtract,
                &self.nested(Self::operand)?,
            ));
        }
        match self.rest.chars().next() {
            Some('0'..='9' | '.') => self.number(),
            Some(quote @ ('"' | '\'')) => self.text(quote),
            Some('$') => {
                self.rest = &self.rest[1..];
                Ok(Arc::new(Expr::Variable(self.name()?.to_owned())))
            }
            _ => self.named(),
        }
    }

    fn name(&mut self) -> Result<&'a str, SyntaxError> {
        match self.next_word() {
            "" | "if" | "else" => Err(self.error("expected a number, a counter or a $variable")),
            word => Ok(self.take(word.len())),
        }
    }

    fn number(&mut self) -> Parsed {
        let bytes = self.rest.as_bytes();
        let is_part = |at: usize| match bytes[at] {
            b'+' | b'-' => matches!(bytes[at - 1], b'e' | b'E'),
            byte => byte.is_ascii_alphanumeric() || byte == b'.',
        };
        let end = (0..bytes.len()).find(|&at| !is_part(at)).unwrap_or(bytes.len());
        let value = self.rest[..end].parse().map_err(|_| self.error("malformed number"))?;
        self.take(end);
        Ok(Expr::number(value))
    }

    fn text(&mut self, quote: char) -> Parsed {
        let length = self.rest[1..].find(quote).ok_or_else(|| self.error("unclosed quote"))?;
        Ok(Arc::new(Expr::Text(self.take(length + 2)[1..=length].to_owned())))
    }

    fn named(&mut self) -> Parsed {
        let start = self.rest;
        let name = self.name()?;
        if self.eat("(") {
            let arguments = self.arguments()?;
            let problem = match FUNCTIONS.iter().find(|known| known.1.eq_ignore_ascii_case(name)) {
                Some(&(function, _, fewest, most))
                    if (fewest..=most).contains(&arguments.len()) =>
                {
                    return Ok(Arc::new(Expr::Call(function, arguments)));
                }
                Some(_) => format!("wrong number of arguments for {name}"),
                None => format!("unknown function {name}"),
            };
            self.rest = start;
            return Err(self.error(problem));
        }
        if self.eat("[") {
            return self.channel(name);
        }
        Ok(match name {
            "None" => Arc::new(Expr::None),
            "True" | "False" => Expr::number(f64::from(name == "True")),
            _ => (self.terms)(name).unwrap_or_else(|| Arc::new(Expr::Column(name.to_owned()))),
        })
    }

    fn arguments(&mut self) -> Result<Vec<Term>, SyntaxError> {
        let mut arguments = vec![self.nested(Self::conditional)?];
        while self.eat(",") {
            arguments.push(self.nested(Self::conditional)?);
        }
        self.expect(")").map(|()| arguments)
    }

    fn channel(&mut self, name: &str) -> Parsed {
        let index = self.next_word();
        let column = match index.parse::<u32>() {
            Ok(index) => Expr::Column(format!("{name}[{index}]")),
            Err(_) if index == "channel" => Expr::ChannelColumn(name.to_owned()),
            Err(_) => return Err(self.error("expected a channel number")),
        };
        self.take(index.len());
        self.expect("]").map(|()| Arc::new(column))
    }
}
