cmake_minimum_required(VERSION 3.20)
project(pybp LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# A Mac can build for the other kind of Mac.
set(processor "${CMAKE_SYSTEM_PROCESSOR}")
if(CMAKE_OSX_ARCHITECTURES)
  set(processor "${CMAKE_OSX_ARCHITECTURES}")
endif()
if(processor MATCHES "^(x86_64|AMD64|amd64)$")
  set(all_isas baseline avx2 avx512)
else()
  set(all_isas baseline)
  # On Arm, GCC notes each small struct that an older GCC passed differently.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>)
endif()
set(PYBP_ISAS "${all_isas}" CACHE STRING "Instruction sets to compile, narrowest first")
option(PYBP_WERROR "Treat warnings as errors" OFF)
set(PYBP_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

if(MSVC OR (MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU"))
  # GCC on Windows misaligns AVX values on the stack (GCC bug 54412).
  message(FATAL_ERROR "On Windows, pybp needs clang++; got ${CMAKE_CXX_COMPILER}")
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

find_package(xsimd 14.1 CONFIG QUIET)
if(NOT xsimd_FOUND)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(u.find_spec('pythran').submodule_search_locations[0])"
    OUTPUT_VARIABLE pythran_dir OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  add_library(xsimd INTERFACE)
  target_include_directories(xsimd SYSTEM INTERFACE "${pythran_dir}")
endif()

include_directories(csrc)
# Only an explicit fma fuses, so a result never depends on what the compiler chose to inline.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow
                    $<$<BOOL:${PYBP_WERROR}>:-Werror>)
if(PYBP_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=${PYBP_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${PYBP_SANITIZE})
  # These checks pin every inlined vector to the stack, and compiling takes thirty times as long.
  # AddressSanitizer still sees a null or wild pointer when it is used.
  add_compile_options(-fno-sanitize=null,pointer-overflow,object-size,vptr)
  set(kernel_flags -fno-sanitize=alignment -fno-sanitize-address-use-after-scope)
endif()

file(GLOB_RECURSE binding_sources CONFIGURE_DEPENDS csrc/bindings/*.cpp)
file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS csrc/runtime/*.cpp)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS csrc/kernels/*.cpp)

# NO_EXTRAS: link-time optimisation could move wide instructions into baseline code.
pybind11_add_module(_native NO_EXTRAS ${binding_sources} ${runtime_sources})
set_source_files_properties(${binding_sources} PROPERTIES COMPILE_OPTIONS -O1)
target_link_libraries(_native PRIVATE Threads::Threads)
if(WIN32)
  # __builtin_cpu_supports needs clang's own runtime, which it does not link beside Microsoft's.
  execute_process(
    COMMAND "${CMAKE_CXX_COMPILER}" --rtlib=compiler-rt -print-libgcc-file-name
    OUTPUT_VARIABLE builtins OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(TO_CMAKE_PATH "${builtins}" builtins)
  target_link_libraries(_native PRIVATE "${builtins}")
endif()

set(avx2_flags -march=x86-64-v3)
set(avx512_flags -march=x86-64-v4 -mprefer-vector-width=512)
# Narrowest first: of a function that several sets emit, the linker keeps the first copy.
foreach(isa IN LISTS PYBP_ISAS)
  add_library(kernels_${isa} OBJECT ${kernel_sources})
  target_compile_definitions(kernels_${isa} PRIVATE PYBP_ISA=${isa})
  target_compile_options(kernels_${isa} PRIVATE ${${isa}_flags} ${kernel_flags})
  target_link_libraries(kernels_${isa} PRIVATE xsimd)
  target_link_libraries(_native PRIVATE kernels_${isa})
  string(TOUPPER ${isa} isa_upper)
  target_compile_definitions(_native PRIVATE PYBP_HAS_${isa_upper})
endforeach()

install(TARGETS _native DESTINATION pybp)
