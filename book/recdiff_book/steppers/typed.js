// A Sudoku as people type or paste it: on one line, in rows with or without rules between the
// boxes, or copied from a spreadsheet.

const BOXES = { 4: [2, 2], 6: [2, 3], 9: [3, 3] }; // for each side, a box's rows and columns
const SEPARATOR = /[\t,;]/;
const RULE = /^[-=+|\s]+$/;

// Between separators an empty cell is a blank.
function marksOf(line) {
  if (!SEPARATOR.test(line)) return [...line.replace(/[\s|]/g, "")];
  const cells = line.split(SEPARATOR).map((cell) => cell.trim() || ".");
  const areGroups = cells.some((cell) => cell.length > 2); // as in 530,070,000
  return areGroups ? [...line.replace(/[\s|,;]/g, "")] : cells;
}

// A line of dashes is a rule, unless the board needs it as a row of blanks.
function rowsOf(text) {
  const lines = text.split(/[\r\n]+/).filter((line) => line.trim() || SEPARATOR.test(line));
  const isRule = (line) => RULE.test(line) && !SEPARATOR.test(line);
  const rows = lines.filter((line) => !isRule(line)).map(marksOf);
  if (rows.length === rows[0]?.length) return rows;
  const couldBeBlanks = (line) => !/[=+]/.test(line) && (!rows.length || marksOf(line).length === rows[0].length);
  return lines.filter((line) => !isRule(line) || couldBeBlanks(line)).map(marksOf);
}

function cellsOf(text) {
  const groups = text.trim().split(/ +/);
  const isRowsOnOneLine = groups.every((group) => /^\S{9}$/.test(group));
  const rows = rowsOf(isRowsOnOneLine ? groups.join("\n") : text);
  const marks = rows.flat();
  const odd = marks.find((mark) => !/^[0-9.*_x?-]$/i.test(mark));
  if (odd) throw new RangeError(`“${odd}” is no digit. Write an empty cell as a dot, a dash or 0.`);

  const uneven = rows.findIndex((row) => row.length !== rows[0].length);
  const isWrapped = marks.length === 81 && rows.length < 9;
  if (rows.length > 1 && !isWrapped) {
    const [height, width] = [rows.length, rows[0].length];
    if (uneven > 0) throw new RangeError(`Row ${uneven + 1} has ${rows[uneven].length} cells, and row 1 has ${width}.`);
    if (height !== width) throw new RangeError(`A board is square, and this has ${height} rows of ${width} cells.`);
  }
  return marks;
}

// A board has `cells`, counted from 0 with -1 for an empty one, and the `regions` that they lie in.
function parse(text) {
  const marks = cellsOf(text);
  const n = Math.sqrt(marks.length);
  const box = BOXES[n];
  if (!box) throw new RangeError(`A puzzle has 81, 36 or 16 cells here, and this has ${marks.length}.`);
  const cells = marks.map((mark) => (Number(mark) || 0) - 1);
  const largest = Math.max(...cells) + 1;
  if (largest > n) throw new RangeError(`These ${n * n} cells make a ${n}×${n} board, which cannot hold a ${largest}.`);
  const boxOf = (_, i) => Math.floor(i / n / box[0]) * box[0] + Math.floor((i % n) / box[1]);
  return { cells, regions: cells.map(boxOf), box };
}

// A box for such text. A paste takes the place of what was there, and is used at once.
function pasteBox(model, label) {
  const box = make("textarea", { rows: 1, cols: 24, wrap: "off", spellcheck: false });
  box.onkeydown = (event) => void (event.key === "Enter" && !event.shiftKey && event.preventDefault());
  box.onpaste = (event) => {
    event.preventDefault();
    box.value = event.clipboardData.getData("text");
    box.onchange();
  };
  return field(model, "puzzle", label, box);
}
