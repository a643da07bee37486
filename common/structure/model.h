/* What a structure file says, as its writer takes it and its reader gives it.
 * Addresses are ELF virtual addresses. Text is any bytes but NUL. An unknown name or file is
 * NULL, and an unknown line is 0. */
#pragma once

#include "base/file_limits.h"

#include <stdbool.h>
#include <stdint.h>

#define STRUCTURE_FILE_SUFFIX ".kstruct"
#define STRUCTURE_MAGIC "KTKSTRU\n"

/* The binary that a file describes. No string here is NULL. */
struct structure_identity {
    const char *path;     /* absolute */
    const char *build_id; /* lower-case hex; "" if it has none */
    const char *architecture;
    uint64_t size, mtime_ns;
    bool whole; /* false if only some functions were analysed */
};

struct address_range {
    uint64_t start, end; /* `end` is excluded */
};

struct source_line {
    const char *file;
    uint32_t line;
};

enum scope_kind { SCOPE_FUNCTION, SCOPE_INLINE, SCOPE_LOOP };

enum loop_arithmetic { ARITHMETIC_UNKNOWN, ARITHMETIC_NONE, ARITHMETIC_SCALAR, ARITHMETIC_VECTOR };

struct loop_traits {
    enum loop_arithmetic arithmetic;
    uint32_t vector_bits; /* 0 if scalar, unknown, or set only at run time, as with SVE */
    const char *isa;      /* "SSE", "AVX2", "AVX-512", "NEON", "SVE" */
};

struct structure_scope {
    enum scope_kind kind;
    uint32_t parent;  /* an index below the scope's own; unused for a function */
    const char *name; /* never NULL for a function or an inlined call; NULL for a loop */
    /* Where the function, the inlined function or the loop begins in the source. */
    struct source_line source;
    /* A function's identity in the module, which all its parts share. A loop's header. */
    uint64_t entry;
    struct source_line call; /* of an inlined call: the place in the caller */
    struct loop_traits loop;
};

/* Adjacent instructions of one source line, directly inside one scope. */
struct structure_statement {
    struct address_range range;
    struct source_line source;
    uint32_t scope;
};

/* "function", "inline" or "loop". */
const char *scope_kind_name(enum scope_kind kind);

/* "none", "scalar" or "vector"; NULL if unknown. */
const char *loop_arithmetic_name(enum loop_arithmetic arithmetic);
