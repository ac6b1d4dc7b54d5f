//! The first page of `--help`, which groups the commands by the question that they answer.

use clap::Command;

const GROUPS: [(&str, &[&str]); 7] = [
    ("Where do I start?", &["summary", "report", "demo"]),
    ("Which kernel of my model is worth tuning?", &["digest", "ops"]),
    ("Why is this kernel slow?", &["hotspots", "counters", "samples", "markers", "isa"]),
    ("What will an edit gain, and what did it gain?", &["whatif", "diff"]),
    ("How do I get the data into other tools?", &["att", "export", "schema"]),
    ("How does a coding agent ask?", &["mcp"]),
    ("How do I set up my shell?", &["completions", "man"]),
];

/// `program` with that page.
pub fn grouped(program: Command) -> Command {
    let style = program.get_styles().get_header();
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (question, names) in GROUPS {
        template += &format!("\n{style}{question}{style:#}\n");
        for name in names {
            let about = program.find_subcommand(name).and_then(Command::get_about);
            template += &format!("  {name:13}{}\n", about.expect("each command says what it does"));
        }
    }
    template += &format!("\n{style}Options:{style:#}\n{{options}}\n\n");
    program.help_template(
        template + "`wavelens COMMAND --help` has each command's flags and examples.\n",
    )
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_command_is_in_one_group_and_fits_a_line() {
        let program = crate::Cli::command();
        for command in program.get_subcommands() {
            let names = GROUPS.iter().flat_map(|(_, names)| *names);
            assert_eq!(names.filter(|&&name| name == command.get_name()).count(), 1, "{command}");
        }
        let page = grouped(program).render_help().to_string();
        assert!(page.lines().all(|line| line.len() <= 100), "{page}");
    }
}
