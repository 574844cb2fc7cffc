//! What the grammars' nodes mean for an outline.

use tree_sitter::Node;

use super::outline::SymbolKind::{self, Function, Scope, Type, Value};

/// How far below a definition its name can be, as in C's `int *(*name[2])(void)`.
const MAX_NAME_DEPTH: usize = 10;

pub(super) enum Class {
    Defines(SymbolKind),
    Closure,
    Prose,
    Import,
    Other,
}

pub(super) struct Name<'t> {
    pub node: Node<'t>,
    /// The type that a method is written outside of.
    pub scope: Option<Node<'t>>,
}

#[rustfmt::skip]
pub(super) fn class_of(node: Node, parent: &Node) -> Class {
    let has = |field| node.child_by_field_name(field).is_some();
    Class::Defines(match node.kind() {
        "abstract_method_signature" | "anonymous_initializer" | "compact_constructor_declaration"
        | "constructor_declaration" | "deinit_declaration" | "destructor_declaration"
        | "function_declaration" | "function_definition" | "function_item" | "function_signature"
        | "function_signature_item" | "generator_function_declaration" | "indexer_declaration"
        | "init_declaration" | "local_function_statement" | "macro_definition" | "method"
        | "method_declaration" | "method_definition" | "method_elem" | "method_signature"
        | "preproc_function_def" | "protocol_function_declaration" | "secondary_constructor"
        | "singleton_method" | "subscript_declaration" => Function,

        "abstract_class_declaration" | "alias_declaration" | "annotation_type_declaration" | "class"
        | "class_declaration" | "class_definition" | "concept_definition" | "delegate_declaration"
        | "enum_declaration" | "enum_item" | "interface_declaration" | "object_declaration"
        | "protocol_declaration" | "record_declaration" | "struct_declaration" | "struct_item"
        | "trait_declaration" | "trait_item" | "type_alias" | "type_alias_declaration"
        | "type_definition" | "type_item" | "type_spec" | "typealias_declaration"
        | "union_item" => Type,
        "class_specifier" | "enum_specifier" | "struct_specifier" | "union_specifier"
            if has("body") && has("name") => Type,

        "impl_item" | "internal_module" | "mod_item" | "module" if has("body") => Scope,

        "assignment_expression" | "field_definition" | "pair" | "public_field_definition"
        | "variable_declarator" if holds_function(node) => Function,
        "variable_declarator" if parent.kind() == "lexical_declaration" => Value,
        "variable_declarator" if parent.kind() == "variable_declaration" && has("value") => Value,
        "assignment" | "class_parameter" | "const_element" | "const_item" | "const_spec"
        | "constant_declaration" | "declaration" | "enum_assignment" | "enum_case"
        | "enum_constant" | "enum_entry" | "enum_member_declaration" | "enum_variant"
        | "enumerator" | "event_field_declaration" | "field_declaration" | "field_definition"
        | "preproc_def" | "property_declaration" | "property_signature"
        | "protocol_property_declaration" | "public_field_definition" | "static_item"
        | "var_spec" => Value,

        "arrow_function" | "computed_property" | "do_block" | "func_literal"
        | "function_expression" | "lambda_expression" | "lambda_literal" => return Class::Closure,
        "block_comment" | "comment" | "line_comment" | "multiline_comment" => return Class::Prose,
        "string" if parent.kind() == "expression_statement" => return Class::Prose,
        "import" if parent.kind() != "call_expression" => return Class::Import,
        "import_declaration" | "import_from_statement" | "import_statement"
        | "namespace_use_declaration" | "package_declaration" | "preproc_include"
        | "using_directive" => return Class::Import,
        "use_declaration" if has("argument") => return Class::Import,
        _ => return Class::Other,
    })
}

/// Whether a node adds lines, such as decorators, to the definition in it.
pub(super) fn wraps(node: &Node) -> bool {
    matches!(node.kind(), "decorated_definition" | "export_statement" | "template_declaration")
}

pub(super) fn name_of(definition: Node) -> Option<Name> {
    let receiver = definition.child_by_field_name("receiver").and_then(|it| it.named_child(0));
    let mut scope = receiver.and_then(|it| it.child_by_field_name("type")).and_then(innermost);
    let mut node = step(definition)?;
    for _ in 0..MAX_NAME_DEPTH {
        if is_name(node) {
            return Some(Name { node, scope });
        }
        let object = || {
            std::iter::successors(Some(node), |it| it.child_by_field_name("object")).skip(1).last()
        };
        scope = node.child_by_field_name("scope").or_else(object).and_then(innermost).or(scope);
        node = step(node)?;
    }
    None
}

/// The name at the heart of a type such as `*List[T]`.
fn innermost(node: Node) -> Option<Node> {
    std::iter::successors(Some(node), |&node| step(node))
        .take(MAX_NAME_DEPTH)
        .find(|&it| is_name(it))
}

/// The child that is, or leads to, a node's name.
#[rustfmt::skip]
fn step(node: Node) -> Option<Node> {
    let field = |name| node.child_by_field_name(name);
    let child = |kinds: &[&str]| node.children(&mut node.walk()).find(|it| kinds.contains(&it.kind()));
    match node.kind() {
        "generic_type" | "impl_item" | "reference_type" => field("type"),
        "anonymous_initializer" | "deinit_declaration" | "indexer_declaration" | "init_declaration"
        | "secondary_constructor" | "subscript_declaration" => {
            child(&["constructor", "deinit", "init", "subscript", "this"])
        }
        "parenthesized_declarator" | "pointer_type" | "reference_declarator" | "user_type"
        | "variable_name" => node.named_child(0),
        "assignment" => field("left").filter(|&left| is_name(left)),
        _ => ["name", "declarator", "property", "key", "left", "bound_identifier"]
            .into_iter()
            .find_map(field)
            .or_else(|| child(&["property_element", "variable_declaration", "variable_declarator"]))
            .or_else(|| child(&["identifier", "name", "simple_identifier"])),
    }
}

fn is_name(node: Node) -> bool {
    node.named_child_count() == 0 || matches!(node.kind(), "destructor_name" | "setter")
}

fn holds_function(node: Node) -> bool {
    let value = node.child_by_field_name("value").or_else(|| node.child_by_field_name("right"));
    value.is_some_and(|value| {
        matches!(value.kind(), "arrow_function" | "function_expression" | "generator_function")
    })
}
