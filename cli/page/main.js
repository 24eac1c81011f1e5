"use strict";
// Puts the page together.

const sections = [
  report.diff && diffSection(report.diff),
  ...weightSections(),
  report.operators.length > 0 && operatorSection(report.operators),
  report.methods.length > 0 && methodSection(report.methods),
  report.objects && objectSection(report.objects),
].filter(Boolean);
// The pictures come before the long tables.
const afterTreemap = sections.findIndex((part) => part.id === "weights") + 1;
if (report.split) sections.splice(afterTreemap, 0, ...splitSections(report.split).filter(Boolean));

document.title = `${printable(report.file)} \u2013 fxgraph`;
fill(document.querySelector("header"), headline(sections));
fill(document.querySelector("main"), sections);
fill(document.getElementById("version"), report.version);
