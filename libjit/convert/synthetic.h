/* An ELF image made of generated methods, laid end to end. One thread may use them: libbfd's. */
#ifndef OP_CONVERT_SYNTHETIC_H
#define OP_CONVERT_SYNTHETIC_H

#include "libop/image/identity.h"
#include "libop/journal/event.h"

/* Its one segment. A method's offset in the file is its address too. */
extern const struct op_segment op_synthetic_segment;

struct op_synthetic;

/* The build id is made of `seed`. Errors: OP_EUNSUPPORTED for a machine that is not known. */
OP_MUST_CHECK struct op_error *op_synthetic_open(uint16_t machine, const void *seed,
						 size_t seed_size, struct op_synthetic **image);
void op_synthetic_close(struct op_synthetic *image);
OP_DEFINE_AUTO(struct op_synthetic *, op_synthetic_close);

struct op_build_id op_synthetic_build_id(const struct op_synthetic *image);

/* Add a load's symbol, code, lines and unwind entries. Missing code is stored as zeros. */
OP_MUST_CHECK struct op_error *op_synthetic_add(struct op_synthetic *image,
						const struct op_code_event *method,
						struct op_file_offset *start);

/* Whether it is time for another image. */
bool op_synthetic_is_full(const struct op_synthetic *image);

/* Write the ELF file, as it is now, to `fd`, which is empty and can be read too. It must have a
 * method. */
OP_MUST_CHECK struct op_error *op_synthetic_write(const struct op_synthetic *image, int fd);

#endif
