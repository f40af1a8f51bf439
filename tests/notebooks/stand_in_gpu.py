"""A stand-in GPU: CPU tensors whose storage is marked as being on "cuda:0".

The values are real. What a GPU refuses is refused: mixing devices, ``.numpy()`` and a CPU's
generator. It cannot show a real GPU's rounding, memory or speed.
"""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

GPU = torch.device("cuda", 0)
UNCHECKED = {"copy_", "_has_compatible_shallow_copy_type", "__set__", "_parse_to"}
MAY_MIX = {"backward", "__deepcopy__", "expand_as", "view_as", "reshape_as"}
NO_SCALARS = {"cat", "stack", "equal", "matmul"}  # which refuse even a CPU tensor of one number


def tensors(value):
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from tensors(item)


def on_gpu(tensor):
    return getattr(tensor.untyped_storage(), "on_gpu", False)


def mark(result):
    for tensor in tensors(result):
        tensor.untyped_storage().on_gpu = True
    return result


def moved(source, result, to_gpu):
    if on_gpu(source) != to_gpu and result.untyped_storage() is source.untyped_storage():
        result = result.clone()
    return mark(result) if to_gpu else result


def convert(source, *rest, device=None, **options):
    """``Tensor.to``."""
    rest = list(rest)
    if rest and isinstance(rest[0], Tensor):
        device, rest[0] = GPU if on_gpu(rest[0]) else "cpu", rest[0].dtype
    elif rest and not isinstance(rest[0], torch.dtype):
        device, rest[0] = rest[0], "cpu"
    to_gpu = torch.device(device).type == "cuda" if device else on_gpu(source)
    return moved(source, source.to(*rest, **options), to_gpu)


def refuse_as_a_gpu_would(name, args, kwargs):
    if name in ("numpy", "__array__"):
        raise TypeError("can't convert a cuda:0 tensor to numpy. Use .cpu() first.")
    if kwargs.get("generator") is not None:
        raise RuntimeError("Expected a 'cuda' generator, but found a CPU's.")
    if name in ("__getitem__", "__setitem__"):
        target, index = args[0], list(tensors(args[1]))
        is_mixed = not on_gpu(target) and any(on_gpu(each) and each.ndim for each in index)
        is_mixed |= bool(index) and any(
            value.ndim and on_gpu(value) != on_gpu(target) for value in tensors(args[2:])
        )
    else:
        in_place = name.startswith("__i") or (name.endswith("_") and not name.endswith("__"))
        is_mixed = name not in MAY_MIX and any(
            not on_gpu(each) and (each.ndim or name in NO_SCALARS or (in_place and each is args[0]))
            for each in tensors((args, kwargs))
        )
    if is_mixed:
        raise RuntimeError(f"{name}: found two devices, cuda:0 and cpu.")


class StandIn(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(func, "__name__", "")
        if name in UNCHECKED:
            return func(*args, **kwargs)
        if name == "__get__":
            field, fields = (
                func.__self__.__name__,
                {"device": GPU, "is_cuda": True, "is_cpu": False},
            )
            if not on_gpu(args[0]):
                return func(*args)
            return fields[field] if field in fields else mark(func(*args))
        if name in ("cpu", "cuda"):
            return moved(args[0], args[0], name == "cuda")
        if name in ("to", "type_as"):
            return convert(*args, **kwargs)

        given = list(tensors((args, kwargs)))
        copies = name in ("tensor", "as_tensor")
        if kwargs.get("device") is not None and torch.device(kwargs["device"]).type != "meta":
            to_gpu = torch.device(kwargs["device"]).type == "cuda"
            if to_gpu:
                refuse_as_a_gpu_would(name, (), kwargs)
            result = func(*args, **kwargs | {"device": "cpu"})
            result = result.clone() if copies and not kwargs.get("requires_grad") else result
            return mark(result) if to_gpu else result
        if not any(map(on_gpu, given)) or (copies and not isinstance(args[0], Tensor)):
            return func(*args, **kwargs)
        refuse_as_a_gpu_would(name, args, kwargs)
        result = func(*args, **kwargs)
        if name != "__getitem__" or on_gpu(args[0]):
            hosts = {id(each.untyped_storage()) for each in given if not on_gpu(each)}
            mark([each for each in tensors(result) if id(each.untyped_storage()) not in hosts])
        return result


def install():
    """From now on, this process has a GPU. It shares the CPU's stream of random numbers."""
    torch.cuda.get_rng_state = lambda *_: torch.get_rng_state()
    torch.cuda.set_rng_state = lambda state, *_: torch.set_rng_state(state)
    torch.cuda.device_count = lambda: 1
    torch.cuda.mem_get_info = lambda *_: (2**33, 2**33)
    torch.cuda.get_device_name = lambda *_: "Stand-in GPU"
    torch.cuda.set_device = lambda *_: None
    StandIn().__enter__()
