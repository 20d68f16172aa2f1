"use strict";
const entries = [...document.querySelectorAll(".entry")];
const search = document.getElementById("search");
const cloud = document.getElementById("cloud");
const words = new Map();

function wordsOf(entry) {
  if (!words.has(entry)) {
    words.set(entry, [...entry.querySelectorAll(".searched")].map(e => e.textContent).join(" ").toLowerCase());
  }
  return words.get(entry);
}

function filter() {
  const statuses = [...document.querySelectorAll("[name=status]:checked")].map(box => box.value);
  const wanted = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const entry of entries) {
    entry.hidden = !statuses.includes(entry.dataset.status) ||
      cloud.value !== "" && cloud.value !== entry.dataset.cloud ||
      !wanted.every(word => wordsOf(entry).includes(word));
  }
  document.getElementById("nothing").hidden = entries.some(entry => !entry.hidden);
}

function openLinked() {
  const entry = entries.find(e => "#" + e.id === location.hash);
  if (entry) {
    entry.open = true;
    entry.scrollIntoView();
  }
}

document.querySelector("header").addEventListener("input", filter);
addEventListener("hashchange", openLinked);
filter();
openLinked();
