"""Writes the manual's generated pages from the code: `.venv/bin/python -m scripts.manual`."""

import re
from importlib import import_module
from itertools import groupby
from pathlib import Path

from mevedel_tui.commands.aliases import TABLE
from mevedel_tui.commands.table import COMMANDS
from mevedel_tui.values.actions import ACTIONS, key_label

DOCS = Path(__file__).parent.parent / "docs"
NOTE = "<!-- Written by scripts/manual.py. -->"
UNITS = ("GiB", 2**30), ("MiB", 2**20), ("MB", 10**6), ("KiB", 2**10), ("KB", 10**3), ("bytes", 1)

SCOPES = {
    "app": "Everywhere",
    "composer": "Composer",
    "transcript": "Transcript",
    "context": "The context",
    "browser": "Browser",
    "review": "Patch review",
    "approval": "Approval",
    "picker": "Lists",
    "pager": "Views",
}

# Under each heading: what | its limit, with {module.CONSTANT} for a figure | what happens past it
LIMITS = """
## Your message
A paste | {ui.composer.paste.MAX_PASTE_CHARACTERS} characters | The paste is refused, and your draft stays as it was.
Input piped to `mevedel` | {ui.first_message.MAX_PIPED_BYTES} | It is refused.
One message from an editor | {acp.size_limit.MAX_EDITOR_MESSAGE_BYTES}, with up to {ui.first_message.MAX_PIPED_BYTES} of text | It is refused, and the session goes on.
Mentions in one message, or files in one drop | {mentions.binding.MAX_MENTIONS} | The message or the drop is refused.
The paths of one drop together | {mentions.drops.MAX_DROP_CHARS} characters | They are pasted as text.
Words in one message that start with `@` or `$` | {mentions.binding.MAX_LOOKUPS} | The message is refused.
The length of one mention | {mentions.tokens.MAX_TOKEN_LENGTH} characters | The mention ends there, and the rest is plain text.
Mistyped paths in one message | {mentions.mistyped.MAX_MISTYPED} | Further ones are not pointed out.
Prompts in the input history | {storage.input_history.MAX_HISTORY_ENTRIES} | The oldest are forgotten.
Their text together | {storage.input_history.MAX_HISTORY_CHARACTERS} characters | The oldest are forgotten.
Files that the `@` menu knows | {target.scanning.MAX_FILES}, or {target.scanning.MAX_FILES_AT_HOME} in your home folder | The menu says that it is partial. You can still type any path.
Branches and tags that the `@git:` menu offers, and likewise commits | {target.revisions.MAX_OFFERED_REVISIONS} | Older ones are not offered. You can still type them.

## Attachments
An attached file, diff or web page | {resolver.operations.MAX_WHOLE_BYTES}, or the room left in the model's window | It is cut, or a source file goes as an outline. You and the model are told.
Entries of an attached folder | {resolver.loading.LISTING_ENTRIES} | The list is cut, and says so.
Files that an attached glob matches | {mentions.globs.MAX_MATCHES} | Nothing is attached. Narrow the glob.
The text of all the files of a glob | {mentions.globs.MAX_GLOB_CHARACTERS} characters | Nothing is attached. Narrow the glob.
New files in `@git:diff` | {mentions.changes.MAX_NEW_FILES} | The rest are left out. You and the model are told.
Commits listed for a range such as `@git:main..HEAD` | {mentions.changes.MAX_LISTED_COMMITS} | The list is cut, and says so. The diff still covers them all.
`@symbol:` names in one message that you typed without the menu | {mentions.symbols.MAX_TYPED_SYMBOLS} | The message is refused.
Files that may define one such name | {resolver.symbols.MAX_SEARCHED_FILES} | Nothing is attached. Name the file, as in `@src/shop.py#sell`.
A file that is searched for definitions | {resolver.outline.MAX_OUTLINED_BYTES} | Its definitions are not found. Mention its lines instead.
Parsing one file for its definitions | {resolver.outline.MAX_PARSE_SECONDS} seconds of CPU time | Its definitions are not found. Mention its lines instead.
The memory for that, on Linux | {resolver.outline.MAX_PARSE_MEMORY_BYTES} | Its definitions are not found. Mention its lines instead.
Lines in a reference or a directive | {storage.anchors.MAX_ANCHOR_LINES} | It is not saved.
The file of a reference or a directive | {mentions.references.MAX_SEARCHED_BYTES} | It is refused.
The length of a tag query | {storage.tag_query.MAX_QUERY_LENGTH} characters | It is refused.
Nesting in a tag query | {storage.tag_query.MAX_QUERY_DEPTH} levels | It is refused.

## Images and documents
An image, PDF, notebook or Office file | {resolver.media.MAX_MEDIA_BYTES} | It is refused.
Pixels in an image | {resolver.images.MAX_PIXELS} | It is refused, unless it is a JPEG that can be decoded at a smaller scale.
The longer side of an image | {resolver.images.MAX_EDGE} pixels | A smaller copy is sent.
An image as it is sent | {resolver.images.MAX_IMAGE_BYTES} | A smaller copy is sent.
Pages of a PDF that is sent as a file | {resolver.pdfs.MAX_NATIVE_PAGES} | The pages are sent as images or as text.
The size of such a PDF | {resolver.pdfs.MAX_NATIVE_BYTES} | The pages are sent as images or as text.
PDF pages at once, as images | {resolver.pdfs.MAX_PAGE_IMAGES} | A note tells the model how to read on.
PDF pages at once, as text | {resolver.pdfs.MAX_TEXT_PAGES} | A note tells the model how to read on.
Images and PDFs in one request | {conversation.media.MAX_REQUEST_MEDIA} | The oldest leave the context, and you are told.
Their size together | {conversation.media.MAX_REQUEST_MEDIA_BYTES} | The oldest leave the context, and you are told.
The output of one notebook cell | {resolver.notebooks.MAX_OUTPUT_LINES} lines | The middle is left out, with a note.
A notebook result that is only HTML | {resolver.notebooks.MAX_OUTPUT_HTML} characters | A note of its type stands in for it.
Pictures in one read of a notebook | {resolver.media.MAX_PARTS} | The rest are left out, with a note.
The time to convert an Office file | {resolver.office.MAX_OFFICE_SECONDS} seconds | The file is refused.
The memory to convert an Office file, on Linux | {resolver.office.MAX_OFFICE_MEMORY_BYTES} | The file is refused.
The Markdown from an Office file | {resolver.office.MAX_MARKDOWN_BYTES} | The file is refused.

## Instructions, memory, skills and settings
An instruction file, such as `AGENTS.md` | {target.instructions.MAX_INSTRUCTION_BYTES} | Only its start is sent, and you are told.
Files that instructions import with `@` | {setups.instructions.MAX_INSTRUCTION_FILES} | The rest are left out, and you are told.
Imports within imports | {target.instructions.MAX_IMPORT_DEPTH} levels | Deeper ones are left out, and you are told.
Lines of a `MEMORY.md` | {resolver.memory_indexes.INDEX_LINES} | Only its start is sent, and you are told.
The size of a `MEMORY.md` | {resolver.memory_indexes.INDEX_BYTES} | Only its start is sent, and you are told.
The file of a skill or an agent's role | {definitions.discovery.MAX_DEFINITION_BYTES} | It is not loaded, and you are told.
One field of its front matter | {definitions.front_matter.MAX_FIELD_LENGTH} characters | It is not loaded, and you are told.
Subfolders of one folder of skills, commands, roles or rule files | {definitions.discovery.MAX_GROUPS} | The rest are not searched.
The depth of those subfolders | {definitions.discovery.MAX_GROUP_DEPTH} levels | Deeper ones are not searched.
Skills that are listed for the model | {tools.skill_roster.MAX_ROSTER_SKILLS} | The rest are left out, and you are told.
The descriptions of those skills together | {tools.skill_roster.ROSTER_LENGTH} characters | The longest are shortened, and you are told.
A skill together with those that it requires | {tools.skill.MAX_CONTRIBUTIONS} skills | None of them is attached.
A skill with its arguments filled in | {setups.placeholders.MAX_INSTRUCTION_LENGTH} characters | It is refused. Put the arguments in a file.
A settings file of mevedel's | {settings.files.MAX_SETTINGS_BYTES} | It is refused.
A settings file of another client | {setups.settings.MAX_IMPORTED_BYTES} | It is not read. It may hold a deny rule, so every call asks until you repair it.
Claude Code's `~/.claude.json` | {setups.servers.MAX_CLAUDE_STATE_BYTES} | Its MCP servers are not used, and you are told.
An `.editorconfig` | {host.decoding.MAX_EDITORCONFIG_BYTES} | It is not used to choose an encoding.

## Reading and searching
Lines in one Read | {resolver.formatting.PAGE_LINES} | The result gives the call that reads on.
Characters in one Read | {resolver.reading.PAGE_CHARS} | The result gives the call that reads on.
One line in a Read | {resolver.reading.LINE_CHARS} characters | The result gives the call that reads the rest of the line.
Names from one Glob, by default | {resolver.searching.GLOB_PAGE} | The result gives the `offset` of the next page.
Matches from one Grep, by default | {resolver.searching.GREP_PAGE} | The result gives the `offset` of the next page.
The time for one search | {resolver.budget.MAX_SECONDS} seconds | It gives what it has found, and says that this is partial.
Symbolic links that one search follows | {resolver.unlisted.MAX_LINKS} | It gives what it has found, and says that this is partial.
A Grep pattern | {resolver.searching.MAX_PATTERN_CHARS} characters | It is refused.
A glob | {resolver.globs.MAX_GLOB_CHARS} characters | It is refused.
Spellings that the braces of a glob stand for | {resolver.globs.MAX_ALTERNATIVES} | It is refused.
A path or an address | {resolver.addresses.MAX_TARGET_CHARS} characters | It is refused.

## Changing files
A patch | {tools.patch.syntax.MAX_PATCH_CHARACTERS} characters | It is refused.
Files in one patch | {tools.patch.syntax.MAX_PATCH_FILES} | The patch is refused.
Hunks for one file | {tools.patch.syntax.MAX_FILE_HUNKS} | The patch is refused.
Lines compared to place those hunks | {tools.patch.line_search.MAX_COMPARISONS} | The patch is refused.
A file that a patch changes | {tools.patch.overlay.MAX_FILE_BYTES} | The patch is refused.
A changed file whose syntax is checked | {tools.patch.parse_check.MAX_CHECKED_BYTES} | The change is made without the check.
A file that a checkpoint holds | {storage.checkpoints.coverage.MAX_HELD_FILE_BYTES} | `/undo` cannot take back a command's change to it.
Files in a checkpoint | {storage.checkpoints.tracker.MAX_HELD_FILES} | The deepest folders are not held, and you are warned.
The size of a checkpoint | {storage.checkpoints.tracker.MAX_HELD_BYTES} | The larger files are not held, and you are warned.
Both of those, if the workspace is your home folder | a tenth as much | The rest is not held, and you are warned.
The age of a session's checkpoints | {storage.checkpoints.expiry.KEEP_DAYS} days since its last use | They are deleted. The conversation stays.
The diff that tells the model of your change to a file | {target.held_files.MAX_DIFF_CHARACTERS} characters | The model is told of the change without the diff.
All such diffs in one request | {target.held_files.MAX_DIFFS_CHARACTERS} characters | The model is told of further changes without their diffs.
A file for which such a diff is made | {target.held_files.MAX_COMPARED_BYTES} | The model is told of the change without the diff.

## Commands
The length of a command | {tools.shell.tool.MAX_COMMAND_BYTES} | It is refused.
The time for a command | {tools.shell.tool.DEFAULT_TIMEOUT} seconds, or up to {tools.shell.tool.MAX_TIMEOUT} if the model asks | The command is stopped. A background job has no such limit.
Words in a command | {permissions.shell_syntax.MAX_WORDS} | It is too long to check against your rules, so you are asked.
Nesting in a command, as of `$(…)` | {permissions.shell_syntax.MAX_NESTING} levels | It is too deep to check against your rules, so you are asked.
The output that is kept of a command | {tools.shell.output.MAX_KEPT_BYTES} | Only the start is kept as an artifact, and the result says so.
Background jobs at once | {tools.shell.runner.MAX_RUNNING_JOBS} | Another is refused.
Connections of one command through the proxy | {tools.network.proxy.MAX_CONNECTIONS} | Further ones wait their turn.
Paths that the sandbox must hide or protect one by one | {tools.shell.bubblewrap.MAX_MOUNTS} | The command is not run.
Loose refs and other small files in `.git` | {tools.shell.repositories.MAX_COPIED_FILES} | Git is read-only for a command that does not name `git`. Run `git gc`.

## Secrets
The time to look for secret files before a command | {permissions.secret_scan.MAX_SURVEY_SECONDS} seconds | The command is not run.
Subfolders searched for secret files, in a folder that you opened outside the workspace | {tools.shell.confinement.MAX_FOLDERS_OUTSIDE} | Secret files in deeper ones are not hidden from commands.
The part of a secret file whose values are masked | {permissions.secret_files.MAX_CREDENTIAL_BYTES} | Later values are masked only if they have a known format.
The same for a file under a `deny` or `ask` rule | {permissions.secret_files.MAX_RULED_OUT_BYTES} | Later values are masked only if they have a known format.
Files under such rules whose values are masked | {permissions.secret_files.MAX_RULED_OUT_FILES} | The values of the rest are masked only if they have a known format.
Values that are masked from those files | {permissions.secret_files.MAX_RULED_OUT_VALUES} | Of each further file, the first {permissions.secret_files.LEAST_VALUES} are masked, and later ones only if they have a known format.
Files in the workspace with a private key | {target.secrets.MAX_KEY_FILES} | A line cut from the middle of a further key is not recognised.
The length of a private key | {masking.secret.MAX_KEY_CHARACTERS} characters | The rest of it is not masked.
Commits searched for old copies of secret and denied files | {permissions.withholding.MAX_COMMITS} | An older copy is left out of output only where its file is named.
Such copies in git's history | {permissions.withholding.MAX_COPIES} | A further copy is left out of output only where its file is named.

## A turn
One tool result | {conversation.calls.MAX_RESULT_CHARACTERS} characters | It is shortened, and kept whole under `artifact://`.
The results of all the calls in one reply | about half of the model's window | They are shortened, and kept whole under `artifact://`.
What a hook tells the model | {conversation.step_budget.MAX_HOOK_TOKENS} tokens | It is shortened, and kept whole under `artifact://`.
The output that is read of a hook | {host.process.MAX_CAPTURED_BYTES} | The rest is ignored.
Times that a `stop` hook sends the model back to work | {conversation.turn.MAX_STOP_BLOCKS} | The turn ends.
The same call with the same result | {conversation.brakes.STOP_AT_REPEAT} times | The turn fails.
Steps in a row that each need a compaction | {conversation.turn.MAX_COMPACTIONS_IN_A_ROW} | The turn fails. Use a model with a larger window.
Tasks in the checklist | {conversation.checklist.MAX_TASKS} | The list is refused.
The length of a task | {conversation.checklist.MAX_TASK_CHARACTERS} characters | The list is refused.
Questions that the model asks in one call | {tools.ask.MAX_QUESTIONS} | The call is refused.
Options for one question | {tools.ask.MAX_OPTIONS} | The call is refused.
The length of a question or an option | {tools.ask.MAX_QUESTION_CHARACTERS} characters | The call is refused.
Agents at work at once | {conversation.agents.MAX_ACTIVE_AGENTS} | Another is refused.
An agent's report | {conversation.agents.MAX_REPORT_CHARACTERS} characters | It is cut, and kept whole under `agent://`.

## Models, the web and remote machines
The size of a model's reply | {providers.connections.MAX_RESPONSE_BYTES} | The request fails.
Silence from the model's server, apart from pings | {providers.connections.SILENCE_SECONDS} seconds | The request fails.
A wait that the server asks for with `Retry-After` | {providers.failures.MAX_RETRY_AFTER} seconds | The request fails, and the error names the wait.
Options that the server refuses in one request | {providers.client.MAX_CONCESSIONS} | The request fails.
A web address | {tools.web.addresses.MAX_URL_CHARACTERS} characters | It is refused.
Redirects in one fetch | {tools.web.download.MAX_REDIRECTS} | The fetch fails.
A download, compressed or not | {tools.web.download.MAX_DOWNLOAD_BYTES} | The fetch fails.
The time for a download | {tools.web.download.MAX_DOWNLOAD_SECONDS} seconds | The fetch fails.
An HTML page | {tools.web.pages.MAX_HTML_BYTES} | The fetch fails.
Elements in an HTML page | {tools.web.pages.MAX_HTML_ELEMENTS} | The fetch fails.
The time to turn a page into Markdown | {tools.web.pages.MAX_CONVERSION_SECONDS} seconds | The fetch fails.
One message to or from a remote machine | {target.remote.channel.MAX_FRAME_BYTES} | The work that needs it fails. If one arrives all the same, the link is closed and mevedel reconnects.

## MCP servers
Tools of one server | {mcp.connection.MAX_TOOLS} | The rest are left out, and you are told.
Resources of one server | {mcp.connection.MAX_RESOURCES} | The rest are left out, and you are told.
Prompts of one server | {mcp.connection.MAX_PROMPTS} | The rest are left out, and you are told.
A server's instructions | {mcp.convert.MAX_INSTRUCTION_CHARACTERS} characters | They are cut, and the cut is marked.
A tool's description | {tools.mcp.MAX_DESCRIPTION_LENGTH} characters | It is cut, and the cut is marked.
MCP tools defined in one request | {conversation.server_tools.MAX_DEFINED}, or a tenth of the model's window | The model gets an index, and loads the tools that it needs.
One message from a server | {mcp.flood_limit.MAX_MESSAGE_BYTES} | The server is disconnected, and you are told.
Messages from a server in {mcp.flood_limit.WINDOW_SECONDS} seconds | {mcp.flood_limit.MAX_MESSAGES} | The server is disconnected, and you are told.
Waiting for a server that is still starting | {mcp.hub.SETTLE_SECONDS} seconds | Your message is sent without that server's tools.

## The screen
Nested lists and quotes in Markdown | {ui.text.markdown.MAX_NESTING} levels | The block is shown as its source.
Columns of a Markdown table | {ui.text.markdown.MAX_COLUMNS} | The table is shown as its source.
Entries of a list in the browser | {ui.browser.list_state.MAX_ENTRIES} | The list says that it is partial. Find the others by name.
Size of a file whose changes and references the browser marks | {mentions.references.MAX_SEARCHED_BYTES} | Only what the model has seen is marked.
Commands that one use of a vi macro plays | {ui.composer.vi.modes.MAX_REPLAYED} | The macro stops there.
A count in a vi command, as in `3dw` | {ui.composer.vi.commands.MAX_COUNT} | A larger count is lowered to this.
A run of changed lines whose words a diff compares | {ui.text.changed_words.MOST_CHARACTERS} characters | The lines are shown as changed, with no words marked.
Lines that a search in the browser finds | {ui.browser.search.MAX_HITS} | The list says that it is partial. Narrow the search.
Text that you copy from the browser | {ui.browser.actions.MAX_CLIPBOARD_BYTES} | It is refused.
A remote file that you edit from the browser | {target.resources.MAX_EDITED_BYTES} | It is not opened in your editor.
`debug.log` | {host.debug_log.MAX_DEBUG_LOG_BYTES} | The oldest faults make room.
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
        return next(f"{value // size:,} {unit}" for unit, size in UNITS if value % size == 0)
    return f"{value:,}"


def limits_page():
    page = (
        f"# Limits\n\n{NOTE}\n\nThese keep a huge or endless input from filling the model's window "
        "or your memory. Each row says what happens when its limit is passed.\n"
    )
    for section in re.sub(r"\{([\w.]+)\}", figure, LIMITS).split("\n## ")[1:]:
        heading, *lines = section.strip().split("\n")
        rows = (line.split(" | ") for line in lines)
        page += f"\n## {heading}\n\n{table(['What', 'Limit', 'Past it'], rows)}"
    return page


def commands_page():
    rows = ([f"`{f'/{c.name} {c.usage}'.strip()}`", c.summary] for c in COMMANDS.values())
    intro = "Type `/` in the composer, or press Ctrl+P. With no argument, most open a list."
    page = f"# Commands\n\n{NOTE}\n\n{intro}\n\n{table(['Command', 'Does'], rows)}"
    aliases = (
        [", ".join(f"`/{name}`" for name in each.names.split()), each.instead or f"`/{each.means}`"]
        for each in TABLE
    )
    intro = (
        "Every [skill](skills.md) is a command too, such as `/init` and `/review`. These names\n"
        "from Claude Code, Codex, opencode and pi also work, unless you have a skill of that name."
    )
    return f"{page}\n## Names from other clients\n\n{intro}\n\n{table(['Name', 'Here'], aliases)}"


def keys_page():
    page = (
        f"# Keys\n\n{NOTE}\n\nF1 shows these in the app. To change one, give its action a list of "
        "keys, spelt as `ctrl+o`, `alt+enter` or `f2`, in [the settings](settings.md):\n\n"
        '```toml\n[keys]\n"app.browse" = ["f4", "ctrl+o"]\n```\n'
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
