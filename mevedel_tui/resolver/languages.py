"""The languages whose definitions can be found, and what a definition is in each one's grammar."""

import os
from collections.abc import Mapping

from msgspec import Struct

# The kind of what only lends its name to the definitions inside it, such as Rust's `impl`.
SCOPE = "scope"


class SourceLanguage(Struct, frozen=True):
    grammar: str  # its wheel's module without `tree_sitter_`, and the function in that
    suffixes: str
    kinds: Mapping[str, str]  # by the type of a node
    keyworded: bool = False  # each function begins with a keyword, such as `def`


def _kinds(**types: str) -> dict[str, str]:
    return {each: kind.rstrip("_") for kind, names in types.items() for each in names.split()}


_SCRIPT = _kinds(
    class_="class_declaration abstract_class_declaration",
    interface="interface_declaration",
    enum="enum_declaration",
    type="type_alias_declaration",
    module="internal_module",
    function="""function_declaration generator_function_declaration function_signature
        function_expression method_definition method_signature abstract_method_signature""",
    variable="variable_declarator",
    value="assignment_expression pair field_definition public_field_definition",
)
_C = _kinds(
    class_="class_specifier",
    struct="struct_specifier",
    union="union_specifier",
    enum="enum_specifier",
    type="type_definition alias_declaration",
    function="function_definition",
    macro="preproc_def preproc_function_def",
)
_DECLARED = _kinds(
    class_="class_declaration record_declaration",
    struct="struct_declaration",
    interface="interface_declaration annotation_type_declaration protocol_declaration",
    trait="trait_declaration",
    enum="enum_declaration",
    object="object_declaration",
    type="delegate_declaration typealias_declaration",
    function="""method_declaration constructor_declaration compact_constructor_declaration
        function_definition function_declaration local_function_statement init_declaration
        protocol_function_declaration annotation_type_element_declaration""",
    property="property_declaration",
)
_PYTHON = _kinds(
    class_="class_definition",
    function="function_definition",
    type="type_alias_statement",
    variable="assignment",
)
_GO = _kinds(
    type="type_spec type_alias",
    function="function_declaration method_declaration",
    variable="const_spec var_spec",
)
_RUST = _kinds(
    struct="struct_item",
    enum="enum_item",
    union="union_item",
    trait="trait_item",
    type="type_item",
    module="mod_item",
    macro="macro_definition",
    function="function_item function_signature_item",
    variable="const_item static_item",
    scope="impl_item",
)
_RUBY = _kinds(class_="class", module="module", function="method singleton_method")

LANGUAGES = (
    SourceLanguage("python.language", ".py .pyi", _PYTHON, keyworded=True),
    SourceLanguage("javascript.language", ".js .jsx .mjs .cjs", _SCRIPT),
    SourceLanguage("typescript.language_typescript", ".ts .mts .cts", _SCRIPT),
    SourceLanguage("typescript.language_tsx", ".tsx", _SCRIPT),
    SourceLanguage("go.language", ".go", _GO, keyworded=True),
    SourceLanguage("rust.language", ".rs", _RUST, keyworded=True),
    SourceLanguage("ruby.language", ".rb .rake", _RUBY, keyworded=True),
    SourceLanguage("c.language", ".c", _C),
    SourceLanguage("cpp.language", ".h .cc .cpp .cxx .hh .hpp .hxx .cu", _C),
    SourceLanguage("java.language", ".java", _DECLARED),
    SourceLanguage("c_sharp.language", ".cs", _DECLARED),
    SourceLanguage("php.language_php", ".php", _DECLARED, keyworded=True),
    SourceLanguage("kotlin.language", ".kt .kts", _DECLARED, keyworded=True),
    SourceLanguage("swift.language", ".swift", _DECLARED, keyworded=True),
    SourceLanguage("bash.language", ".sh .bash .zsh", _kinds(function="function_definition")),
)
SUFFIXES = {suffix: language for language in LANGUAGES for suffix in language.suffixes.split()}


def language_of(path: str) -> SourceLanguage | None:
    return SUFFIXES.get(os.path.splitext(path)[1].lower())


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown", ".mdx"))


def has_outline(path: str) -> bool:
    return is_markdown(path) or language_of(path) is not None
