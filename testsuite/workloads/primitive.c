/* Runs a oneDNN primitive 25 times, each of which is an ITT task. */
#include <dnnl.h>
#include <stdlib.h>

#define MUST(call) ((call) == dnnl_success ? (void)0 : abort())

int main(void)
{
	dnnl_engine_t engine;
	dnnl_stream_t stream;
	dnnl_memory_desc_t shape;
	dnnl_memory_t memory;
	dnnl_eltwise_desc_t operation;
	dnnl_primitive_desc_t description;
	dnnl_primitive_t primitive;

	MUST(dnnl_engine_create(&engine, dnnl_cpu, 0));
	MUST(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
	MUST(dnnl_memory_desc_init_by_tag(&shape, 1, (dnnl_dims_t){ 8 << 20 }, dnnl_f32, dnnl_a));
	MUST(dnnl_memory_create(&memory, &shape, engine, DNNL_MEMORY_ALLOCATE));
	MUST(dnnl_eltwise_forward_desc_init(&operation, dnnl_forward_inference, dnnl_eltwise_tanh,
					    &shape, 0, 0));
	MUST(dnnl_primitive_desc_create(&description, &operation, NULL, engine, NULL));
	MUST(dnnl_primitive_create(&primitive, description));
	for (int i = 0; i < 25; i++)
		MUST(dnnl_primitive_execute(
			primitive, stream, 2,
			(dnnl_exec_arg_t[]){ { DNNL_ARG_SRC, memory }, { DNNL_ARG_DST, memory } }));
	return 0;
}
