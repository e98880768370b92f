"""What C asks about the callables that Go is given."""

from types import AsyncGeneratorType, CoroutineType, FunctionType, MethodType

from .._exchange._routes import loaded

_ASYNC = 0x80 | 0x200  # inspect.CO_COROUTINE and CO_ASYNC_GENERATOR; that module is slow to import


def is_async(subject: object) -> bool:
    """Report whether calling an object only makes something to await."""
    if isinstance(subject, FunctionType):
        return bool(subject.__code__.co_flags & _ASYNC)
    if isinstance(subject, MethodType):
        return is_async(subject.__func__)
    if isinstance(subject, loaded("functools", "partial")):
        return is_async(subject.func)
    method = type(subject).__call__
    return isinstance(method, FunctionType) and is_async(method)


def refuse_coroutine(result: object, where: str) -> None:
    """Refuse what a callable has returned in place of doing its work. A task or a future is under way."""
    if isinstance(result, CoroutineType):
        result.close()
    if isinstance(result, CoroutineType | AsyncGeneratorType):
        raise TypeError(
            f"{where}: it returned a coroutine, which Go cannot await; "
            "return asyncio.run_coroutine_threadsafe(...).result()"
        )
