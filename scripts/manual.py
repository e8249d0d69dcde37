"""Writes the manual's generated pages from the code: `.venv/bin/python -m scripts.manual`."""

import re
from importlib import import_module
from itertools import groupby
from pathlib import Path

from mevedel_tui.commands.table import COMMANDS
from mevedel_tui.values.actions import ACTIONS, key_label

DOCS = Path(__file__).parent.parent / "docs"
NOTE = "<!-- Written by scripts/manual.py. -->"

SCOPES = {
    "app": "Everywhere",
    "composer": "Composer",
    "transcript": "Transcript",
    "context": "The context",
    "browser": "Browser",
    "review": "Patch review",
    "approval": "Approval",
    "picker": "Lists",
    "pager": "Preview and help",
}

# What | its limit, with {module.CONSTANT} for each figure | what happens past it
LIMITS = """
A paste | {ui.composer.paste.MAX_PASTE_CHARACTERS} characters | refused; the draft is intact
Piped input | {ui.first_message.MAX_PIPED_BYTES} | refused
Mentions in a message or a drop | {mentions.binding.MAX_MENTIONS} | refused
One mention | {mentions.tokens.MAX_TOKEN_LENGTH} characters | it ends there, and the rest is plain text
An attached file | {resolver.operations.MAX_WHOLE_BYTES}, or the room in the window | cut, and both you and the model are told
An attached glob | {mentions.globs.MAX_MATCHES} files, and {mentions.globs.MAX_GLOB_CHARACTERS} characters | rejected; narrow it
An attached diff or page | as a file; {mentions.changes.MAX_NEW_FILES} new files | cut, and both you and the model are told
An attached range of commits | {mentions.changes.MAX_LISTED_COMMITS} subjects | the diff still covers them all
Typed `@symbol:` names in a message | {mentions.symbols.MAX_TYPED_SYMBOLS} | refused
Files that may define one typed name | {resolver.symbols.MAX_SEARCHED_FILES} | not attached; name its file
A file whose definitions are read | {resolver.outline.MAX_OUTLINED_BYTES}, parsed in {resolver.outline.MAX_PARSE_SECONDS} seconds | not searched; mention its lines
An attached folder | {resolver.loading.LISTING_ENTRIES} entries | cut, and said
The diff of a file that changed under the model | {target.held_files.MAX_DIFF_CHARACTERS} characters, {target.held_files.MAX_DIFFS_CHARACTERS} in one request, and a file of {target.held_files.MAX_COMPARED_BYTES} | the change is told without it
`AGENTS.md` | {target.instructions.MAX_INSTRUCTION_BYTES} | cut, and said
`@` imports in instructions | {setups.instructions.MAX_INSTRUCTION_FILES} files, {target.instructions.MAX_IMPORT_DEPTH} deep | the rest are left out, and it is said
Groups of skills, commands, roles or rule files | {definitions.discovery.MAX_GROUPS} folders, {definitions.discovery.MAX_GROUP_DEPTH} deep | the rest are not searched
`MEMORY.md` | {resolver.memory_indexes.INDEX_LINES} lines; {resolver.memory_indexes.INDEX_BYTES} | cut, and said
Skills listed for the model | {tools.skill.MAX_ROSTER_SKILLS}; {tools.skill.ROSTER_LENGTH} characters of descriptions | the rest are left out, the longest descriptions are shortened, and it is said
A settings file | {settings.files.MAX_SETTINGS_BYTES} | refused
An image, PDF, notebook or Office file | {resolver.media.MAX_MEDIA_BYTES}; {resolver.images.MAX_PIXELS} pixels | refused
Converting an Office file | {resolver.office.MAX_OFFICE_SECONDS} seconds; {resolver.office.MAX_OFFICE_MEMORY_BYTES} of memory; {resolver.office.MAX_MARKDOWN_BYTES} of Markdown | refused
A notebook's output | {resolver.notebooks.MAX_OUTPUT_LINES} lines a cell; {resolver.media.MAX_PARTS} pictures at once | the rest is left out, and it is said
An image as sent | {resolver.images.MAX_EDGE} pixels a side | shrunk
PDF pages at once | {resolver.pdfs.MAX_NATIVE_PAGES} as a PDF, {resolver.pdfs.MAX_PAGE_IMAGES} as images, {resolver.pdfs.MAX_TEXT_PAGES} as text | a note gives the `pages` that continue
Media in one request | {conversation.media.MAX_REQUEST_MEDIA} items; {conversation.media.MAX_REQUEST_MEDIA_BYTES} | the oldest leave the context, and it is said
Files in the index | {target.scanning.MAX_FILES}; in `~`, {target.scanning.MAX_FILES_AT_HOME} | the menu says that it is partial
Input history | {storage.input_history.MAX_HISTORY_ENTRIES} prompts | the oldest go
A page of Read | {resolver.formatting.PAGE_LINES} lines; {resolver.reading.PAGE_CHARS} characters; {resolver.reading.LINE_CHARS} a line | gives the call that continues
A page of Glob, of Grep | {resolver.searching.GLOB_PAGE}, {resolver.searching.GREP_PAGE} entries | gives the offset that continues
A search | {resolver.budget.MAX_SECONDS} s | partial, and said
A pattern, a glob, an address | {resolver.searching.MAX_PATTERN_CHARS}, {resolver.globs.MAX_GLOB_CHARS}, {resolver.addresses.MAX_TARGET_CHARS} characters | refused
A tool result | {conversation.calls.MAX_RESULT_CHARACTERS} characters; those of one step, half the window | kept whole as an artifact
What a hook tells the model | {conversation.step_budget.MAX_HOOK_TOKENS} tokens, within the step's share | kept whole as an artifact
A patch | {tools.patch.syntax.MAX_PATCH_CHARACTERS} characters; {tools.patch.syntax.MAX_PATCH_FILES} files; {tools.patch.syntax.MAX_FILE_HUNKS} hunks a file | refused
Checkpoints | {storage.checkpoints.coverage.MAX_HELD_FILE_BYTES} a file; {storage.checkpoints.tracker.MAX_HELD_FILES} files; {storage.checkpoints.tracker.MAX_HELD_BYTES}; {storage.checkpoints.expiry.KEEP_DAYS} days | not held, and said
A changed file whose syntax is checked | {tools.patch.parse_check.MAX_CHECKED_BYTES} | not checked
A patched file | {tools.patch.overlay.MAX_FILE_BYTES} | refused
A command | {tools.shell.tool.MAX_COMMAND_BYTES}; {tools.shell.tool.MAX_TIMEOUT} s | refused; stopped
A command's nesting, its words | {permissions.shell_syntax.MAX_NESTING}, {permissions.shell_syntax.MAX_WORDS} | asks
Git for a command that does not name it | {tools.shell.repositories.MAX_COPIED_FILES} loose refs and other small files | read-only, and said
A command's kept output | {tools.shell.output.MAX_KEPT_BYTES} | cut, and said
Checking folders for secrets before a command | {permissions.secret_scan.MAX_SURVEY_SECONDS} s | the command is not run
A web address | {tools.web.addresses.MAX_URL_CHARACTERS} characters; {tools.web.download.MAX_REDIRECTS} redirects | refused
A download by WebFetch | {tools.web.download.MAX_DOWNLOAD_BYTES}, also when decompressed; {tools.web.download.MAX_DOWNLOAD_SECONDS} s | refused
An HTML page | {tools.web.pages.MAX_HTML_BYTES}; {tools.web.pages.MAX_CONVERSION_SECONDS} s to convert | refused
The checklist | {conversation.checklist.MAX_TASKS} tasks of {conversation.checklist.MAX_TASK_CHARACTERS} characters | refused
A question of the model's | {tools.ask.MAX_QUESTIONS} in a call; {tools.ask.MAX_OPTIONS} options; {tools.ask.MAX_QUESTION_CHARACTERS} characters for it and for each | refused
The same call with the same result | {conversation.brakes.STOP_AT_REPEAT} times | the turn fails
Background jobs | {tools.shell.runner.MAX_RUNNING_JOBS} | refused
Active agents | {conversation.agents.MAX_ACTIVE_AGENTS} | refused
A reference or directive | {storage.anchors.MAX_ANCHOR_LINES} lines, in a file of {mentions.references.MAX_SEARCHED_BYTES} | refused
A tag query | {storage.tag_query.MAX_QUERY_LENGTH} characters; {storage.tag_query.MAX_QUERY_DEPTH} deep | refused
A skill or role file | {definitions.discovery.MAX_DEFINITION_BYTES} | not loaded, and said
A skill with those that it requires | {tools.skill.MAX_CONTRIBUTIONS} skills | refused
An MCP server's lists | {mcp.connection.MAX_TOOLS} tools; {mcp.connection.MAX_RESOURCES} resources; {mcp.connection.MAX_PROMPTS} prompts | cut, and said
An MCP server's instructions | {mcp.convert.MAX_INSTRUCTION_CHARACTERS} characters | cut, and marked
MCP tools defined in one request | {conversation.server_tools.MAX_DEFINED}, in a tenth of the window | indexed, and loaded on demand
An MCP server's messages | {mcp.flood_limit.MAX_MESSAGE_BYTES} each; {mcp.flood_limit.MAX_MESSAGES} in {mcp.flood_limit.WINDOW_SECONDS} s | disconnected, and said
Waiting for an MCP server at send | {mcp.hub.SETTLE_SECONDS} s | sent without its tools
A model's reply | {providers.connections.MAX_RESPONSE_BYTES}; {providers.connections.SILENCE_SECONDS} s of silence, or of nothing but pings | the request fails
A server's `Retry-After` | {providers.failures.MAX_RETRY_AFTER} s | the request fails, and names the wait
Markdown | {ui.text.markdown.MAX_NESTING} deep; {ui.text.markdown.MAX_COLUMNS} table columns | shown as source
A list in the browser, its search | {ui.browser.list_state.MAX_ENTRIES} entries, {ui.browser.search.MAX_HITS} hits | partial, and said
"""  # noqa: E501 - one row a line reads best


def table(heads, rows):
    lines = [heads, ["---"] * len(heads), *rows]
    return "".join(
        f"| {' | '.join(c.replace('|', chr(92) + '|') for c in row)} |\n" for row in lines
    )


def figure(match):
    module, _, name = match[1].rpartition(".")
    value = getattr(import_module(f"mevedel_tui.{module}"), name)
    if name.endswith("_BYTES"):
        units = (("MiB", 2**20), ("MB", 10**6), ("KiB", 2**10), ("KB", 10**3), ("bytes", 1))
        return next(f"{value // size:,} {unit}" for unit, size in units if value % size == 0)
    return f"{value:,}"


def limits_page():
    rows = (re.sub(r"\{([\w.]+)\}", figure, row).split(" | ") for row in LIMITS.strip().split("\n"))
    return f"# Limits\n\n{NOTE}\n\n{table(['What', 'Limit', 'Past it'], rows)}"


def commands_page():
    rows = ([f"`{f'/{c.name} {c.usage}'.strip()}`", c.summary] for c in COMMANDS.values())
    intro = "Type `/` in the composer, or press Ctrl+P. With no argument, most open a list."
    return f"# Commands\n\n{NOTE}\n\n{intro}\n\n{table(['Command', 'Does'], rows)}"


def keys_page():
    page = (
        f"# Keys\n\n{NOTE}\n\nF1 shows these in the app. To change one, give its action a list of "
        "keys, spelt as `ctrl+o`, `alt+enter` or `f2`, in [the settings](settings.md):\n\n"
        '```toml\n[keys]\n"app.browse" = ["f2", "ctrl+o"]\n```\n'
    )
    scopes = {scope: list(actions) for scope, actions in groupby(ACTIONS, lambda a: a.scope)}
    for scope in sorted(scopes, key=list(SCOPES).index):
        rows = ([", ".join(map(key_label, a.keys)), a.help, f"`{a.name}`"] for a in scopes[scope])
        page += f"\n## {SCOPES[scope]}\n\n{table(['Keys', 'Does', 'Action'], rows)}"
    return page


PAGES = {"limits.md": limits_page, "commands.md": commands_page, "keys.md": keys_page}

if __name__ == "__main__":
    for name, make in PAGES.items():
        (DOCS / name).write_text(make())
