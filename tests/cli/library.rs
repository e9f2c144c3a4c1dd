//! The library beside the command. The examples in docs/library.md cover each analysis on its own.

use crate::support::ifcert;
use ifcert::{Cancel, Format, LabelledModel, Limit, Model, Options, Policy, Verdict, dataflow, opacity, temporal};

const AUCTION: &str = "models/auction-two-bidders.pnml";

fn auction() -> LabelledModel {
    Model::load([AUCTION]).unwrap().label(&Policy::default()).unwrap()
}

fn reports(model: &LabelledModel, options: &Options) -> [(&'static str, ifcert::Report); 7] {
    let secret = opacity::Question::default();
    [
        ("check", model.check(options).unwrap().report().clone()),
        ("states", model.states(options).unwrap().report),
        ("sound", model.soundness(options).unwrap().report),
        ("dataflow", model.dataflow(&dataflow::Question::default(), options).unwrap().report),
        ("temporal", model.temporal(&temporal::Question::default(), options).unwrap().report),
        ("opacity", model.opacity(&secret, options).unwrap().report),
        ("diagnose", model.diagnose(&secret, options).unwrap().report),
    ]
}

#[test]
fn each_call_says_what_its_command_does() {
    for (command, report) in reports(&auction(), &Options::default().also(Format::Html)) {
        for (format, flag) in [(Format::Json, "json"), (Format::Html, "html")] {
            let written = ifcert(&[command, AUCTION, "--format", flag]).stdout;
            assert_eq!(report.rendered(format), Some(&*written), "{command} as {flag}");
        }
        assert_eq!(report.rendered(Format::Sarif), None);
    }
}

#[test]
fn a_cancelled_call_never_passes() {
    let (cancel, model) = (Cancel::default(), auction());
    let options = Options::default().cancelled_by(&cancel);
    cancel.cancel();
    for (command, report) in reports(&model, &options) {
        assert!(report.limit() == Some(&Limit::Cancelled) && report.verdict() != Verdict::Holds, "{command}: {report}");
    }
    let unmade = model.monitor(&opacity::Question::default(), &options).err().unwrap();
    assert_eq!(unmade.limit(), Some(Limit::Cancelled));
}

#[test]
fn a_model_of_several_files_loads_from_memory() {
    let paths = ["models/course-registration.bpel", "models/course-administration.bpel"];
    let count = |model: Model| model.label(&Policy::default()).unwrap().states(&Options::default()).unwrap().count;
    let in_memory = count(Model::from_files(paths.map(|path| (path, std::fs::read(path).unwrap()))).unwrap());
    assert!(in_memory.is_some() && in_memory == count(Model::load(paths).unwrap()));
}
