"""With this folder on PYTHONPATH, every `LocalTarget` works as if it were behind a pipe.

Each operation, answer, item of progress, event and error is encoded and decoded on its way. The
class is wrapped when the product imports it, so what is loaded at start-up stays the same.
"""

import sys
from importlib.machinery import PathFinder

LOCAL = "mevedel_tui.target.local"


def wire(target_class):
    from msgspec import Struct

    from mevedel_tui.target import codec
    from mevedel_tui.values.errors import MevedelError

    call, post, watch = target_class.call, target_class.post, target_class.watch

    def carried(value):
        return codec.decode_tagged(codec.encode_tagged(value), Struct)

    async def wired_call(self, operation, progress=None):
        report = progress and (lambda item: progress(carried(item)))
        try:
            answer = await call(self, carried(operation), report)
        except (MevedelError, OSError) as error:
            raise codec.decode_error(codec.encode_error(error)) from error
        return codec.decode(codec.encode(answer), operation.answer_type())

    target_class.call = wired_call
    target_class.post = lambda self, operation: post(self, carried(operation))
    target_class.watch = lambda self, hear: watch(self, lambda event: hear(carried(event)))


class WiringFinder:
    def find_spec(self, name, path, target=None):
        if name != LOCAL:
            return None
        spec = PathFinder.find_spec(name, path)
        load = spec.loader.exec_module

        def load_and_wire(module):
            load(module)
            wire(module.LocalTarget)

        spec.loader.exec_module = load_and_wire
        return spec


sys.meta_path.insert(0, WiringFinder())
