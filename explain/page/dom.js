"use strict";

// This file has what the page's other scripts share. They are joined into one, with this first.

// el makes an element. Strings among its children become text, never markup.
function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const number = (n) => n.toLocaleString("en");
const count = (n) => `${number(n)} ${n === 1 ? "node" : "nodes"}`;
const wordsOf = (query) => query.toLowerCase().split(/\s+/).filter(Boolean);

const subjects = [...document.querySelectorAll(".subject")];

// A set of nodes is written as base64, with a bit for each of these names.
const nodeNames = JSON.parse(document.getElementById("node-names").textContent);
const hasBit = (bits, index) => (bits.charCodeAt(index >> 3) & (1 << (index & 7))) !== 0;
