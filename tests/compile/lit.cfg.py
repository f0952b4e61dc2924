# lit provides `config` and `lit_config`.
import lit.formats

config.name = "gpubounds"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".cu", ".test"]
config.excludes = ["Inputs"]
given = lit_config.params
config.test_exec_root = given["output"]
config.environment["PATH"] = f"{given['build']}/bin:{given['llvm']}:{given['cuda']}/bin:{config.environment['PATH']}"
config.environment["LD_LIBRARY_PATH"] = f"{given['cuda']}/lib64"
# The tests mean the same with a GPU as without.
config.environment["CUDA_VISIBLE_DEVICES"] = ""

clang = f"clang++ --cuda-path={given['cuda']} -Wno-unknown-cuda-version -I{given['source']}/include"
config.substitutions += [
    # Without CUDA's headers a test compiles in a blink.
    ("%device", "%plain_device -fplugin=%plugin"),
    (
        "%plain_device",
        f"{clang} --cuda-gpu-arch=sm_90 --cuda-device-only -nocudainc -nocudalib -include %S/Inputs/cuda.h -S",
    ),
    ("%toolkit", given["cuda"]),
    ("%cuda", clang),
    ("%link", f"-L{given['cuda']}/lib64"),
    ("%plugin", f"{given['build']}/lib/gpubounds.so"),
    ("%build", given["build"]),
    ("%cmake", given["cmake"]),
    ("%source", given["source"]),
]
config.recursiveExpansionLimit = 5
