// Bundles the dashboard's scripts, styles, font and icons, and the browser extension: `node build.js [FOLDER]`.
import { mkdir, readFile, readdir, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { build } from "esbuild";

const folder = process.argv[2] ?? "../src/doorstep/web/static";
const lines = async (path) => (await readFile(path, "utf8")).split(/\s+/).filter(Boolean);

async function icons() {
  const drawings = {};
  for (const name of await lines("icons.txt")) {
    const svg = await readFile(`node_modules/lucide-static/icons/${name}.svg`, "utf8");
    drawings[name] = svg.match(/<svg[^>]*>(.*)<\/svg>/s)[1].replace(/\s*\n\s*/g, "");
  }
  return JSON.stringify(drawings);
}

async function licences() {
  const { dependencies } = JSON.parse(await readFile("package.json", "utf8"));
  const texts = [];
  for (const name of [...Object.keys(dependencies), "@kurkle/color"].filter((name) => name !== "esbuild")) {
    for (const file of await readdir(`node_modules/${name}`)) {
      if (/^(licen[cs]e|notice)|bundle\.js\.LICENSE/i.test(file)) {
        texts.push(`==== ${name}: ${file}\n\n${await readFile(`node_modules/${name}/${file}`, "utf8")}`);
      }
    }
  }
  return texts.join("\n\n");
}

await mkdir(folder, { recursive: true });
await build({
  entryPoints: ["app", "homes", "figures", "api-docs"].map((name) => `scripts/${name}.js`),
  outdir: folder,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  assetNames: "[name]-[hash]",
  loader: { ".woff2": "file", ".png": "dataurl" },
  logLevel: "warning",
});
await writeFile(`${folder}/icons.json`, await icons());
await writeFile(`${folder}/licences.txt`, await licences());
await writeFile(`${folder}/favicon.svg`, await readFile("favicon.svg"));

// Not minified, so that whoever installs it can read it.
await build({
  absWorkingDir: resolve("extension"),
  entryPoints: "background.js content.js panel.js popup.js marks.css pages.css panel.html popup.html manifest.json icon.png".split(" "),
  outdir: resolve(folder, "extension"),
  bundle: true,
  target: "es2022",
  loader: { ".html": "copy", ".json": "copy", ".png": "copy" },
  logLevel: "warning",
});
