"""Learns from mpi4py what the extension needs in order to call the same MPI library."""

import ctypes
import sys
from dataclasses import dataclass
from typing import Any

from .errors import InputError, StateError


@dataclass(frozen=True)
class Library:
    """Handles are given as numbers, and places as (rank, ranks)."""

    module: ctypes.CDLL
    communicator: int
    byte: int
    any_source: int
    any_tag: int
    source_index: int
    """Among the ints of an MPI_Status, as is the next."""
    tag_index: int
    in_job: tuple[int, int]
    on_host: tuple[int, int]

    def address_of(self, function: str) -> int | None:
        return ctypes.cast(self.module[function], ctypes.c_void_p).value


def library_for(given: Any) -> Library:
    mpi = sys.modules.get("mpi4py.MPI")
    if not mpi or not isinstance(given, mpi.Intracomm) or given == mpi.COMM_NULL:
        raise InputError("ranks must be a communicator of mpi4py, such as MPI.COMM_WORLD")
    if not mpi.Is_initialized() or mpi.Is_finalized() or mpi.Query_thread() < mpi.THREAD_SERIALIZED:
        raise StateError('MPI must be running with threads: leave mpi4py.rc.thread_level at "multiple"')
    # The copy is never freed, since messages about an error may still be on their way when a registry ends.
    copy = given.Dup()
    copy.Set_errhandler(mpi.ERRORS_RETURN)
    host = copy.Split_type(mpi.COMM_TYPE_SHARED)
    on_host = host.Get_rank(), host.Get_size()
    host.Free()
    status = mpi.Status()
    status.source, status.tag = 1, 2
    words = (ctypes.c_int * (mpi._sizeof(status) // 4)).from_address(mpi._addressof(status))[:]
    return Library(
        ctypes.CDLL(mpi.__file__),
        mpi._handleof(copy),
        mpi._handleof(mpi.BYTE),
        mpi.ANY_SOURCE,
        mpi.ANY_TAG,
        words.index(1),
        words.index(2),
        (copy.Get_rank(), copy.Get_size()),
        on_host,
    )
