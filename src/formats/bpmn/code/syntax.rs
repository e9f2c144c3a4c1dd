//! Scripts in JavaScript, Python and Java, by their tree-sitter grammars.
//!
//! A parser only narrows what a script is taken to do: a comment reads nothing, and a script made of harmless
//! parts writes only what it assigns to. Whatever is not listed here as harmless leaves the wide reading.

use super::is_among;
use tree_sitter::{Language, Node, Parser};

/// Recovery from errors can take more than linear time, so longer scripts keep the wide reading.
const LONGEST: usize = 64 * 1024;

/// The kinds of node that change nothing by themselves, in any of the grammars.
const HARMLESS_KINDS: &str = "program module block statement_block expression_statement if_statement else_clause \
    elif_clause while_statement pass_statement return_statement empty_statement variable_declaration \
    lexical_declaration local_variable_declaration identifier property_identifier shorthand_property_identifier \
    type_identifier integral_type floating_point_type boolean_type member_expression attribute field_access subscript \
    subscript_expression array_access parenthesized_expression binary_expression binary_operator boolean_operator \
    comparison_operator not_operator unary_operator unary_expression ternary_expression conditional_expression \
    cast_expression string string_literal string_start string_content string_fragment string_end escape_sequence \
    interpolation template_string template_substitution number integer float decimal_integer_literal \
    decimal_floating_point_literal true false null null_literal none undefined arguments argument_list list tuple \
    array expression_list pattern_list dictionary object pair";
/// The functions that leave their arguments as they are.
const HARMLESS_CALLS: &str = "print println console.log System.out.println int float str len abs min max range round \
    parseInt parseFloat Number String Math.abs Math.min Math.max Math.round Math.floor Math.ceil";
const HANDLES: &str = "execution task kcontext";

/// Parts of the script's own text.
pub(in super::super) struct Parsed<'t> {
    pub(in super::super) comments: Vec<&'t str>,
    /// All that it can write, if that can be told.
    pub(in super::super) targets: Option<Vec<&'t str>>,
}

/// `format` is a name, a media type or a URI, as engines have them.
fn language(format: &str) -> Option<Language> {
    match format.rsplit(['/', '-']).next()? {
        "javascript" | "js" | "ecmascript" | "graal.js" | "nashorn" => Some(tree_sitter_javascript::LANGUAGE.into()),
        "python" | "jython" => Some(tree_sitter_python::LANGUAGE.into()),
        "java" => Some(tree_sitter_java::LANGUAGE.into()),
        _ => None,
    }
}

/// `None` if no grammar accepts it.
pub(in super::super) fn parse<'t>(format: &str, script: &'t str) -> Option<Parsed<'t>> {
    // Java expands `\u000a` before it looks for comments, and the grammars end a line only at `\n`.
    let has_odd_breaks = script.contains("\\u") || script.replace("\r\n", "").contains(['\r', '\u{2028}', '\u{2029}']);
    let language = language(format).filter(|_| script.len() <= LONGEST && !has_odd_breaks)?;
    let mut parser = Parser::new();
    parser.set_language(&language).ok()?;
    let tree = parser.parse(script, None).filter(|tree| !tree.root_node().has_error())?;
    let mut parsed = Parsed { comments: Vec::new(), targets: Some(Vec::new()) };
    let (mut open, mut cursor) = (vec![tree.root_node()], tree.walk());
    while let Some(node) = open.pop() {
        if node.kind().ends_with("comment") {
            parsed.comments.push(script.get(node.byte_range())?);
        } else if let Some((all, own)) = parsed.targets.as_mut().zip(written(node, script)) {
            all.extend(own);
        } else {
            parsed.targets = None;
        }
        open.extend(node.children(&mut cursor));
    }
    Some(parsed)
}

/// What `node` writes, leaving aside its children. `None` if that cannot be told.
fn written<'t>(node: Node, script: &'t str) -> Option<Vec<&'t str>> {
    let field = |name| node.child_by_field_name(name);
    let target = match node.kind() {
        "assignment" | "assignment_expression" | "augmented_assignment_expression" | "for_statement" => field("left")?,
        "variable_declarator" | "named_expression" => field("name")?,
        "update_expression" => node.named_child(0)?,
        "call" | "call_expression" | "method_invocation" => return called(node, script),
        kind if node.is_named() => return is_among(HARMLESS_KINDS, kind).then(Vec::new),
        kind => return (kind != "delete").then(Vec::new),
    };
    let targets: Vec<Node> = match target.kind() {
        "pattern_list" => target.named_children(&mut target.walk()).collect(),
        _ => vec![target],
    };
    // A field may belong to an object with a second name, and a harmless function may be given a new meaning.
    let is_given = |name: &str| is_among(HANDLES, name) || HARMLESS_CALLS.split([' ', '.']).any(|part| part == name);
    let name = |node: Node| script.get(node.byte_range()).filter(|name| node.kind() == "identifier" && !is_given(name));
    targets.into_iter().map(name).collect()
}

fn called<'t>(call: Node, script: &'t str) -> Option<Vec<&'t str>> {
    let arguments = call.child_by_field_name("arguments")?;
    let callee = script.get(call.start_byte()..arguments.start_byte())?.trim_end();
    match callee.split_once('.').filter(|(handle, _)| is_among(HANDLES, handle)).map(|(_, method)| method) {
        Some("getVariable" | "getVariableLocal" | "hasVariable") => Some(Vec::new()),
        Some("setVariable" | "setVariableLocal") => {
            let name = arguments.named_child(0).filter(|name| is_among("string string_literal", name.kind()))?;
            script.get(name.byte_range()).filter(|name| !name.contains(['{', '\\'])).map(|name| vec![name])
        }
        _ => is_among(HARMLESS_CALLS, callee).then(Vec::new),
    }
}
