use domain::Command;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "/review", "dismiss", "waive", "ask", "pause", "0a1b2c3d", "`0A1B2C3D`", "why", " ", " ", "\t",
    "\n", "\n", "\0", "\u{1b}", "\u{a0}", "\u{2028}", "é", "🦀", "`", "> ",
];

fn text() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 0..10).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn nothing_that_follows_other_words_is_a_command(lead in "[a-z>`#*-]", rest in text()) {
        prop_assert_eq!(Command::parse(&(lead + &rest)), None);
    }

    #[test]
    fn blank_lines_around_a_comment_change_nothing(rest in text()) {
        let comment = format!("/review {rest}");
        prop_assert_eq!(Command::parse(&format!("\r\n {comment}\r\n")), Command::parse(&comment));
    }

    #[test]
    fn a_reason_is_one_short_printable_line(verb in "dismiss|waive", rest in text(), times in 1..80usize) {
        let command = Command::parse(&format!("/review {verb} {}", rest.repeat(times)));
        let Some(Command::Dismiss { reason, .. } | Command::Waive { reason }) = command else {
            return Err(TestCaseError::fail(format!("{command:?}")));
        };
        prop_assert!(reason.chars().count() <= 300 && !reason.contains(char::is_control));
    }
}
