// Building the page. Strings only ever become text nodes, so nobody's words can be markup.

export const $ = (id) => document.getElementById(id);

export function el(tag, { dataset, ...properties } = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  Object.assign(element.dataset, dataset);
  element.append(...children);
  return element;
}
