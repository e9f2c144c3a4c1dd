//! Models for the tests of reports.

/// Names that mean something in HTML, DOT, CSV, SARIF or a terminal, as they stand in an XML file.
const HOSTILE: [&str; 2] = [
    r#"&lt;/script&gt;&lt;script&gt;document.title='pwned'&lt;/script&gt;&lt;img src=x id="planted"&gt;"#,
    r#"=CMD() "]; planted [x](y) {0} ]]&gt; &#x9b;2J&#x202e; \"#,
];

/// `pairs` times a secret that enables an observer, all in one sequence, without coordinates.
fn leaks(pairs: usize, name: impl Fn(usize, bool) -> String) -> String {
    let mut net = String::from(
        r#"<pnml><net id="n" type="de.unifreiburg.iig.ifnet"><place id="p0"><initialMarking><text>1</text></initialMarking></place>"#,
    );
    for step in 0..2 * pairs {
        let (is_secret, next) = (step % 2 == 0, step + 1);
        let labels = match is_secret {
            true => "<subject><text>hi</text></subject><seclevel><text>High</text></seclevel>",
            false => "<subject><text>lo</text></subject>",
        };
        net += &format!(
            "\n<transition id='t{step}'><name><text>{}</text></name><toolspecific tool='ifnet'>{labels}</toolspecific>\
             </transition><place id='p{next}'/><arc id='a{step}' source='p{step}' target='t{step}'/>\
             <arc id='b{step}' source='t{step}' target='p{next}'/>",
            name(step / 2, is_secret)
        );
    }
    net + r#"<toolspecific tool="ifnet"><subjectIds><subject id="hi" clearance="High"/><subject id="lo" clearance="Low"/>
        </subjectIds></toolspecific></net></pnml>"#
}

pub fn hostile() -> String {
    leaks(1, |_, is_secret| HOSTILE[usize::from(is_secret)].to_owned())
}

pub fn many_leaks(pairs: usize) -> String {
    leaks(pairs, |pair, is_secret| format!("{} {pair}", if is_secret { "Decide" } else { "Watch" }))
}
