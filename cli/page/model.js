"use strict";
// The report's data, with one object for each tensor.

const report = JSON.parse(document.getElementById("data").textContent);

const tensors = report.tensor_data.name.map((name, place) => {
  const tensor = {};
  for (const field in report.tensor_data) tensor[field] = report.tensor_data[field][place];
  return tensor;
});

// A backend's blob is drawn beside the tensors, since it may hold all the weights that there are.
const blobs = report.delegate_blob_data.map((blob) =>
  ({ isBlob: true, name: blob.name, backend: blob.backend_id, stored_bytes: blob.num_bytes }));

report.split?.plan.shards.forEach((shard, number) => {
  for (const place of new Set(shard.tensors)) (tensors[place].shards ??= []).push(number);
});

const hasModules = tensors.some((tensor) => tensor.module);
const shardNoun = report.split?.is_checkpoint ? "part" : "shard";
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

function storedTotal(items) {
  return formatTotal(sum(items, (item) => item.stored_bytes), items.some((item) => item.stored_bytes === null));
}

/** "0, 4": a tensor that several shards use is stored in each. */
const shardsOf = (tensor) => firstFew(tensor.shards ?? [], String);
