//! The supported formats by name, and how to record each.

pub struct Recipe {
    /// A run's `format`.
    pub format: &'static str,
    pub title: &'static str,
    /// What to drop.
    pub files: &'static str,
    pub command: &'static str,
}

pub const RECIPES: &[Recipe] = &[
    Recipe {
        format: "pytorch",
        title: "PyTorch profiler",
        files: "One trace, or a folder with one for each rank. NVIDIA, AMD, Intel, Ascend and plug-in devices.",
        command: "with torch.profiler.profile(record_shapes=True) as prof:\n    train_step()\n\
                  prof.export_chrome_trace(\"trace.json.gz\")",
    },
    Recipe {
        format: "nsight-compute",
        title: "Nsight Compute",
        files: "The .ncu-rep or .ncu-repz report, any page of it as CSV, or the printed details. The full set gives a roofline.",
        command: "ncu --set full -o report ./app",
    },
    Recipe {
        format: "nsight-systems",
        title: "Nsight Systems",
        files: "The .nsys-rep or .qdrep report, its SQLite export, or what nsys stats prints. NVTX ranges become phases.",
        command: "nsys profile --trace cuda,nvtx --cuda-graph-trace node -o report ./app",
    },
    Recipe {
        format: "rocprof",
        title: "ROCm profilers",
        files: "The output folder of rocprofv3, rocprof or rocprof-compute: database, CSV, JSON or Perfetto.",
        command: "rocprofv3 --runtime-trace -d out -- ./app\nrocprof-compute profile -n workload -- ./app",
    },
    Recipe {
        format: "perfetto",
        title: "Perfetto",
        files: "A protobuf trace with GPU render stages and counters, or with track events.",
        command: "perfetto --txt -c gpu.cfg -o trace.pftrace  # gpu.renderstages, gpu.counters",
    },
    Recipe {
        format: "cpp-build",
        title: "C++ build",
        files: "The build folder, with Clang's and lld's time traces and Ninja's log. HIP and CUDA too.",
        command: "cmake -B build -G Ninja -DCMAKE_CXX_FLAGS=-ftime-trace\ncmake --build build",
    },
    Recipe {
        format: "kokkos",
        title: "Kokkos Tools",
        files: "The kernel timer's .dat files or JSON, or a job log with its table or the space-time stack.",
        command: "export KOKKOS_TOOLS_LIBS=libkp_kernel_timer.so KOKKOS_TOOLS_TIMER_BINARY=1\nmpirun ./app",
    },
    Recipe {
        format: "xspace",
        title: "JAX and TensorFlow",
        files: "The .xplane.pb file of each host. GPU, TPU and CPU.",
        command: "with jax.profiler.trace(\"profile\"):\n    train_step().block_until_ready()",
    },
    Recipe {
        format: "xla-hlo",
        title: "XLA HLO profile",
        files: "The log, the hlo_execution_profile_data dump, or both. TensorFlow up to 2.11, on a CPU.",
        command: "XLA_FLAGS=\"--xla_hlo_profile --xla_dump_to=dump\" python train.py 2> stderr.log",
    },
    Recipe {
        format: "thread-trace",
        title: "AMD thread trace",
        files: "The .att files with their .out code objects and any sources, or a decoded ui_output folder. MI200 to \
                MI350, RDNA 1 to 4.",
        command: "rocprofv3 --att --kernel-include-regex my_kernel -d trace -- ./app",
    },
    Recipe {
        format: "pytorch-table",
        title: "PyTorch's printed table",
        files: "A log or a note that holds the table, or the table itself, pasted with Ctrl+V.",
        command: "print(prof.key_averages().table(row_limit=-1))",
    },
    Recipe {
        format: "nvprof",
        title: "nvprof",
        files: "Its database, or its summary or GPU trace, printed or as CSV.",
        command: "nvprof -o profile.nvvp ./app",
    },
    Recipe {
        format: "rpd",
        title: "rocmProfileData",
        files: "The .rpd database.",
        command: "runTracer.sh -o trace.rpd ./app",
    },
    Recipe {
        format: "trtexec",
        title: "TensorRT",
        files: "The JSON profile of trtexec. Layers stand in for kernels.",
        command: "trtexec --loadEngine=model.plan --exportProfile=profile.json",
    },
    Recipe {
        format: "trace-event",
        title: "Trace Event JSON",
        files: "From any producer: Chrome, Node.js, VizTracer, Bazel.",
        command: "viztracer -o trace.json script.py",
    },
];

pub fn format_title(format: &str) -> &str {
    RECIPES.iter().find(|recipe| recipe.format == format).map_or(format, |recipe| recipe.title)
}
