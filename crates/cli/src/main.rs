use std::process::ExitCode;

fn main() -> ExitCode {
    plumbline::main()
}
