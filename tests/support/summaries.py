"""What tests of compaction share."""

from testkit.scripted_server import Reply

OVERFLOW = Reply("This model's maximum context length is 8192 tokens.", status=400)


def is_summary(request):
    return b"Write the hand-over note." in request.body
