/*
 * Samples in an SGX enclave on real hardware. An interrupt first takes the processor out of the
 * enclave, to a trampoline of the host, and hides the enclave's registers.
 */
#ifndef OP_EMBEDDED_ENCLAVE_H
#define OP_EMBEDDED_ENCLAVE_H

#include "daemon/pipeline/unwinder/walk.h"

/* `*site` stands for the enclave that the sample interrupted; NULL if there is none. */
OP_MUST_CHECK struct op_error *op_enclave_site(const struct op_walk *walk,
					       const struct op_sample_record *sample,
					       struct op_site **site);

#endif
