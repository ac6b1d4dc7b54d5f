//! Carries out macros, repeats and conditions, and hands every other statement on.

use std::collections::HashMap;
use std::rc::Rc;

use super::arguments::arguments;
use super::model::AssemblyError;
use super::reader::Reader;
use super::statements::{Statement, statements};
use super::symbols::{is_in_name, split_name};

/// Macros, repeats and conditions nest no deeper.
const DEEPEST: u32 = 32;
/// What macros and repeats may add to a file, so that a small one cannot ask for all the memory.
const MOST_EXPANDED_BYTES: usize = 16 << 20;
/// What opening a file counts for, so that a repeat cannot open an empty one millions of times.
const INCLUDE_BYTES: usize = 4096;

struct Macro<'a> {
    /// Each with its default value.
    parameters: Vec<(String, String)>,
    /// Whether the last takes all the arguments that are left.
    takes_rest: bool,
    body: Vec<Statement<'a>>,
}

/// Gives the text of the file that an `.include` names, or says why it cannot.
pub(super) type Include<'r> = &'r dyn Fn(&str) -> Result<String, String>;

pub(super) struct Expander<'a, 'r> {
    reader: &'r mut Reader,
    include: Include<'r>,
    macros: HashMap<String, Rc<Macro<'a>>>,
    /// An `.exitm` has been met, and its macro has not ended yet.
    is_exiting: bool,
    uses: usize,
    room: usize,
}

fn is_condition(directive: &str) -> bool {
    directive.starts_with(".if")
}

fn is_repeat(directive: &str) -> bool {
    matches!(directive, ".rept" | ".rep" | ".irp" | ".irpc")
}

/// The directive or macro that `statement` begins with, and the rest.
fn head<'s>(statement: &'s Statement<'_>) -> (&'s str, &'s str) {
    let (word, rest) = split_name(&statement.text);
    (word, rest.trim_start())
}

/// The statements inside the block that `statements` begin with. Nested blocks are passed over.
fn block<'s, 'a>(
    statements: &'s [Statement<'a>],
    opens: fn(&str) -> bool,
    end: &str,
) -> Result<&'s [Statement<'a>], AssemblyError> {
    let mut depth = 0;
    let length = statements.iter().position(|statement| {
        let word = head(statement).0;
        depth += i64::from(opens(word))
            - i64::from(word == end || (word, end) == (".endmacro", ".endm"));
        depth == 0
    });
    let unclosed = || {
        let word = head(&statements[0]).0;
        AssemblyError::at(statements[0].line, format!("`{word}` has no `{end}`"))
    };
    Ok(&statements[1..length.ok_or_else(unclosed)?])
}

impl<'a, 'r> Expander<'a, 'r> {
    pub fn new(reader: &'r mut Reader, include: Include<'r>) -> Self {
        Self {
            reader,
            include,
            macros: HashMap::new(),
            is_exiting: false,
            uses: 0,
            room: MOST_EXPANDED_BYTES,
        }
    }

    pub fn run(
        &mut self,
        mut statements: &[Statement<'a>],
        depth: u32,
    ) -> Result<(), AssemblyError> {
        while let Some(first @ &Statement { line, .. }) =
            statements.first().filter(|_| !self.is_exiting)
        {
            if depth > DEEPEST {
                return Err(AssemblyError::at(
                    line,
                    format!("macros nest more than {DEEPEST} deep"),
                ));
            }
            let (word, rest) = head(first);
            let body = match word {
                ".macro" => block(statements, |word| word == ".macro", ".endm")?,
                _ if is_repeat(word) => block(statements, is_repeat, ".endr")?,
                _ if is_condition(word) => block(statements, is_condition, ".endif")?,
                _ => {
                    self.single(first, (word, rest), depth)?;
                    statements = &statements[1..];
                    continue;
                }
            };
            match word {
                ".macro" => self.define(rest, body),
                ".rept" | ".rep" => (0..self.value(rest, line)?)
                    .try_for_each(|_| self.expand(body, &[], line, depth))?,
                ".irp" | ".irpc" => {
                    let (name, values) = split_name(rest);
                    let values = values.trim_start_matches([' ', '\t', ',']);
                    let values = match word {
                        ".irp" => arguments(values),
                        _ => values.trim_matches('"').matches(|_| true).collect(),
                    };
                    for value in values {
                        self.expand(body, &[(name, value)], line, depth)?;
                    }
                }
                _ => self.choose(&statements[..=body.len()], depth)?,
            }
            statements = &statements[body.len() + 2..];
        }
        Ok(())
    }

    /// Runs a statement that opens no block.
    fn single(
        &mut self,
        statement: &Statement<'a>,
        (word, rest): (&str, &str),
        depth: u32,
    ) -> Result<(), AssemblyError> {
        let line = statement.line;
        match (word, rest.strip_prefix(':').map(str::trim_start)) {
            (".exitm", _) => self.is_exiting = depth > 0,
            (".purgem", _) => _ = self.macros.remove(rest),
            (".include", _) => self.include(rest.trim_matches('"'), line, depth)?,
            (label, Some(after)) if self.macros.contains_key(split_name(after).0) => {
                let own = |text: String| Statement { line, text: text.into(), comment: "" };
                self.reader.take(&own(format!("{label}:")))?;
                self.run(&[own(after.into())], depth + 1)?;
            }
            (_, None) if let Some(known) = self.macros.get(word).cloned() => {
                self.call(&known, rest, line, depth)?;
            }
            _ => self.reader.take(statement)?,
        }
        Ok(())
    }

    fn include(&mut self, name: &str, line: usize, depth: u32) -> Result<(), AssemblyError> {
        let text = (self.include)(name).map_err(|cause| AssemblyError::at(line, cause))?;
        self.spend(text.len() + INCLUDE_BYTES, line)?;
        let within = |error: AssemblyError| match depth {
            0 => AssemblyError::at(line, format!("in {name:.60}, {error}")),
            _ => AssemblyError { line, ..error },
        };
        let (included, metadata) = statements(&text).map_err(within)?;
        self.reader.metadata += &metadata;
        let own = |it: Statement<'_>| Statement {
            line: it.line,
            text: it.text.into_owned().into(),
            comment: "",
        };
        self.run(&Vec::from_iter(included.into_iter().map(own)), depth + 1).map_err(within)
    }

    fn spend(&mut self, bytes: usize, line: usize) -> Result<(), AssemblyError> {
        let too_much = || format!("macros expand to over {} MB", MOST_EXPANDED_BYTES >> 20);
        self.room =
            self.room.checked_sub(bytes).ok_or_else(|| AssemblyError::at(line, too_much()))?;
        Ok(())
    }

    fn value(&mut self, text: &str, line: usize) -> Result<i64, AssemblyError> {
        let unknown = || AssemblyError::at(line, format!("the value of `{text:.60}` is not known"));
        self.reader.value(text).ok_or_else(unknown)
    }

    fn define(&mut self, head: &str, body: &[Statement<'a>]) {
        let (name, parameters) = split_name(head);
        let takes_rest = parameters.ends_with(":vararg");
        let parameters = arguments(parameters).into_iter().filter(|it| !it.is_empty()).map(|it| {
            let default = it.split_once('=').map_or("", |(_, default)| default.trim());
            (split_name(it).0.to_owned(), default.to_owned())
        });
        let defined = Macro { parameters: parameters.collect(), takes_rest, body: body.to_vec() };
        self.macros.insert(name.to_owned(), defined.into());
    }

    fn call(
        &mut self,
        known: &Macro<'a>,
        given: &str,
        line: usize,
        depth: u32,
    ) -> Result<(), AssemblyError> {
        let mut values =
            Vec::from_iter(known.parameters.iter().map(|(name, value)| (&**name, &**value)));
        let (mut given, last) = (arguments(given), values.len().saturating_sub(1));
        let rest =
            (known.takes_rest && given.len() > last).then(|| given.split_off(last).join(", "));
        // After `.altmacro`, `%` stands for the value of the expression that follows.
        let number = |it: &&str| self.reader.symbols.evaluate(it.strip_prefix('%')?);
        let numbers = Vec::from_iter(given.iter().map(|it| Some(number(it)?.to_string())));
        let given =
            given.iter().zip(&numbers).map(|(text, number)| number.as_deref().unwrap_or(text));
        for (at, argument) in given.chain(rest.as_deref()).enumerate().filter(|it| !it.1.is_empty())
        {
            let named = argument.split_once('=').and_then(|(name, value)| {
                Some((values.iter().position(|it| it.0 == name.trim())?, value.trim()))
            });
            let (at, value) = named.unwrap_or((at, argument));
            values.get_mut(at).into_iter().for_each(|it| it.1 = value.trim_matches('"'));
        }
        self.uses += 1;
        self.expand(&known.body, &values, line, depth)?;
        self.is_exiting = false;
        Ok(())
    }

    /// Runs `body` with each `\name` replaced by its value.
    fn expand(
        &mut self,
        body: &[Statement<'a>],
        values: &[(&str, &str)],
        line: usize,
        depth: u32,
    ) -> Result<(), AssemblyError> {
        let (mut expanded, count) = (Vec::new(), self.uses.to_string());
        let mut spend = |bytes| self.spend(bytes, line);
        spend(1 + values.len())?;
        for statement in body {
            spend(statement.text.len() + 1)?;
            let mut parts = statement.text.split('\\');
            let mut text = parts.next().unwrap_or_default().to_owned();
            for part in parts {
                let (name, rest) =
                    part.split_at(part.find(|c| !is_in_name(c)).unwrap_or(part.len()));
                let pieces = match values.iter().find(|it| it.0 == name) {
                    Some(&(_, value)) => [value, rest],
                    None if part.starts_with('@') => [&count, &part[1..]],
                    None => part.strip_prefix("()").map_or(["\\", part], |rest| ["", rest]),
                };
                spend(pieces[0].len())?;
                text.extend(pieces);
            }
            expanded.push(Statement { line, text: text.into(), comment: "" });
        }
        self.run(&expanded, depth + 1)
    }

    /// Runs the first branch of a condition that holds. `statements` lack the `.endif`.
    fn choose(
        &mut self,
        mut statements: &[Statement<'a>],
        depth: u32,
    ) -> Result<(), AssemblyError> {
        while let [first, rest @ ..] = statements {
            let mut nesting = 0;
            let length = rest.iter().position(|statement| {
                let word = head(statement).0;
                nesting += i64::from(is_condition(word)) - i64::from(word == ".endif");
                nesting == 0 && matches!(word, ".else" | ".elseif")
            });
            let (branch, others) = rest.split_at(length.unwrap_or(rest.len()));
            if self.holds(first)? {
                return self.run(branch, depth + 1);
            }
            statements = others;
        }
        Ok(())
    }

    fn holds(&mut self, condition: &Statement<'_>) -> Result<bool, AssemblyError> {
        let ((word, text), line) = (head(condition), condition.line);
        let is_defined = self.reader.symbols.0.contains_key(text);
        let are_same = || text.split_once(',').is_some_and(|(a, b)| a.trim() == b.trim());
        Ok(match word {
            ".else" => true,
            ".if" | ".elseif" | ".ifne" => self.value(text, line)? != 0,
            ".ifeq" => self.value(text, line)? == 0,
            ".ifgt" => self.value(text, line)? > 0,
            ".ifge" => self.value(text, line)? >= 0,
            ".iflt" => self.value(text, line)? < 0,
            ".ifle" => self.value(text, line)? <= 0,
            ".ifdef" => is_defined,
            ".ifndef" | ".ifnotdef" => !is_defined,
            ".ifb" => text.is_empty(),
            ".ifnb" => !text.is_empty(),
            ".ifc" | ".ifeqs" => are_same(),
            ".ifnc" | ".ifnes" => !are_same(),
            _ => Err(AssemblyError::at(line, format!("`{word:.20}` is no known condition")))?,
        })
    }
}
