"""Converts one model with litert-torch, which needs an environment of its own: NAME FILE.tflite"""

import sys

import litert_torch
import torch
import transformers


def mobilenet_v2():
    config = transformers.MobileNetV2Config(num_labels=1000, return_dict=False)
    model = transformers.MobileNetV2ForImageClassification(config)
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0  # Without real statistics, the signal would fade to nothing.
    model(torch.randn(4, 3, 224, 224))
    return model, (torch.randn(1, 3, 224, 224),)


class TextEncoder(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = torch.nn.Embedding(8000, 768)
        layer = torch.nn.TransformerEncoderLayer(768, 12, 3072, activation="gelu", batch_first=True)
        self.encoder = torch.nn.TransformerEncoder(layer, 6, enable_nested_tensor=False)
        for weight in self.encoder.parameters():  # The layers start as copies, which would be merged.
            torch.nn.init.normal_(weight, std=0.05)

    def forward(self, tokens):
        hidden = self.encoder(self.embed(tokens))
        return hidden, torch.nn.functional.linear(hidden[:, -1], self.embed.weight)


def text_encoder():
    return TextEncoder(), (torch.randint(0, 8000, (1, 32), dtype=torch.int32),)


if __name__ == "__main__":
    torch.manual_seed(0)
    model, inputs = {"mobilenet_v2": mobilenet_v2, "text_encoder": text_encoder}[sys.argv[1]]()
    litert_torch.convert(model.eval(), inputs).export(sys.argv[2])
