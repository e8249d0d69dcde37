"""A result names the agent that it gave work to, though format 1 had only a title for that."""

from mevedel_tui.storage.log import parse_log

OLD = b"""{"format":1,"root":"/project","cwd":"."}
{"type":"result","call_id":"a","tool":"Agent","title":"scout","text":"Started.","id":1}
{"type":"result","call_id":"b","tool":"Read","title":"scout","text":"one","id":2,"parent":1}
{"type":"result","call_id":"c","tool":"Agent","title":"","text":"Error","id":3,"parent":2}
"""


def test_an_old_result_gets_its_agent_when_it_is_read(tmp_path):
    log = parse_log(OLD, tmp_path / "log.jsonl")
    assert [entry.agent for entry in log.entries] == ["root/scout", "", ""]
