"""Small files under the names that the manual's commands invent, such as model.onnx, for each page."""

import shutil

import numpy as np
import onnx
import safetensors.numpy
import torch
from command import FIXTURES, ROOT
from onnx_harness import model_of, randoms


def copy(folder, fixtures):
    for name, fixture in fixtures.items():
        shutil.copy(FIXTURES / fixture, folder / name)


def checkpoints(folder):
    copy(folder, {"last.pth": "training.pth"})
    tensors = {"model.encoder.weight": randoms(4, 4), "model.decoder.weight": randoms(4, 4)}
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")


class Decoder(torch.nn.Module):
    def forward(self, memory, text, position):
        return text + memory.argmax(), position + 1


def compose(folder):
    """The pipeline is the one that the page shows."""
    shutil.copy(ROOT / "examples/t5_pipeline.json", folder / "pipeline.json")
    prompt, text, position = (torch.zeros(shape, dtype=torch.int64) for shape in ((1, 5), (1, 9), (1,)))
    encoder = torch.nn.Embedding(8, 4)
    torch.export.save(torch.export.export(encoder, (prompt,)), folder / "encoder.pt2")
    examples = (encoder(prompt).detach(), text, position)
    torch.export.save(torch.export.export(Decoder(), examples), folder / "decoder.pt2")


def executorch(folder):
    fixtures = {
        "model.pte": "external.pte",
        "weights.ptd": "external.ptd",
        "etrecord.bin": "default.etrecord",
        "a.pte": "portable.pte",
        "b.pte": "xnnpack.pte",
    }
    copy(folder, {name: f"executorch/{fixture}" for name, fixture in fixtures.items()})
    # Neither list alone has all that the model calls.
    (folder / "functions.yaml").write_text("- op: addmm.out\n- op: permute_copy.out\n- op: relu.out\n")
    (folder / "quantized.yaml").write_text("- op: cumsum.out\n")


def onnx_model(folder):
    text = "net (float[batch, length] x) => (float[batch, 4] y) { y = MatMul(x, w) }"
    onnx.save(model_of(text, w=randoms(128, 4)), folder / "model.onnx")
    np.savez(folder / "inputs.npz", randoms(1, 128))


def run(folder):
    copy(folder, {"model.pt2": "tiny_lm.pt2", "model.onnx": "dynamo.onnx"})
    np.savez(folder / "inputs.npz", randoms(1, 2, 3))


def tflite(folder):
    copy(folder, {"model.tflite": "buffers.tflite"})
    np.savez(folder / "inputs.npz", randoms(1, 8))


STAND_INS = {
    "checkpoints.md": checkpoints,
    "compose.md": compose,
    "executorch.md": executorch,
    "onnx.md": onnx_model,
    "run.md": run,
    "tflite.md": tflite,
}
