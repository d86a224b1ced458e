// How bites are numbered and which way up bars are drawn. `chomp serve` puts both on the page's root.

const { base, poison } = document.documentElement.dataset;

/** The number that is shown for the poison's row and column. Links and the API always count from 0. */
export const BASE = Number(base);

export const USUAL_FLIP = poison === "bottom";
