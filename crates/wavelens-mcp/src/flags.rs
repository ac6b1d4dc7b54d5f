//! Pages and errors are worded for the command line. Where one names a flag, an agent needs the
//! argument that stands for it.

/// Flags of other programs, such as rocprofv3's, are not here and so stay as they are.
const ARGUMENTS: [(&str, &str); 19] = [
    ("--all", "`all`"),
    ("--after-kernel", "`after_kernel`"),
    ("--around", "`around`"),
    ("--communication", "`communication`"),
    ("--dispatch", "`dispatch`"),
    ("--edit", "`edits`"),
    ("--gpu", "`gpu`"),
    ("--gpu-id", "`gpu_id`"),
    ("--kernel", "`kernel`"),
    ("--lds-bytes", "`lds_bytes`"),
    ("--list-metrics", "`list_metrics`"),
    ("--list-stats", "`list_kernels`"),
    ("--max-stat-num", "a larger `top`"),
    ("--no-listing", "a call without `kernel`"),
    ("--python", "`python`"),
    ("--step", "`step`"),
    ("--top", "`top`"),
    ("--workgroup-size", "`workgroup_size`"),
    ("-b", "`blocks`:"),
];

/// `text` with arguments in place of flags, and tools in place of commands.
pub fn as_arguments(text: &str) -> String {
    let mut reworded = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        // The arguments of a suggested call are the user's own text.
        let (prose, call) = line.split_at(line.find("{\"").unwrap_or(line.len()));
        for word in prose.replace("`wavelens ", "`").split_inclusive([' ', '(']) {
            let flag = word.trim_end_matches([' ', '\n', ',', '.', ';', ':', ')']);
            let argument = ARGUMENTS.iter().find(|(known, _)| *known == flag);
            reworded.extend([argument.map_or(flag, |it| it.1), &word[flag.len()..]]);
        }
        reworded += call;
    }
    reworded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_flags_of_ours_become_arguments() {
        let text = "choose with --kernel or --dispatch.\n(--gpu) `wavelens digest` shows it";
        assert_eq!(
            as_arguments(text),
            "choose with `kernel` or `dispatch`.\n(`gpu`) `digest` shows it"
        );
        let others = "rocprofv3 --kernel-trace -- APP in run--all\nops {\"path\": \"a --all b\"}\n";
        assert_eq!(as_arguments(others), others);
    }
}
