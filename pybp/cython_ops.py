"""The kernels for compiled code: ``from pybp.cython_ops cimport sigmoid``.

cython_ops.pxd declares them. From Python, use :mod:`pybp.ops`.
"""

from pybp import _backend

if _backend.native is None:
    raise ImportError(_backend.load_error)

# A module that cimports this one looks its functions up here when it is imported.
__pyx_capi__ = _backend.native.c_functions
