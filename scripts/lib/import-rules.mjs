// ESLint rules for the layers of src/. Unlike the usual plugins, they also count type imports and dynamic ones.
import fs from 'node:fs';
import path from 'node:path';
import ts from 'typescript';

/** The source file that an import names; undefined for a package. */
function resolved(specifier, importer) {
  if (!specifier.startsWith('.')) return undefined;
  return path.resolve(path.dirname(importer), specifier).replace(/\.js$/, '.ts');
}

/** A rule that reports whatever `faultOf` says of each import. */
function importRule(faultOf) {
  return {
    meta: { schema: false },
    create(context) {
      const check = ({ source }) => {
        if (typeof source?.value !== 'string') return;
        const fault = faultOf({ specifier: source.value, target: resolved(source.value, context.filename) }, context);
        if (fault) context.report({ node: source, message: fault });
      };
      return { 'ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration': check };
    },
  };
}

const fromSource = (file, { cwd }) => path.relative(path.join(cwd, 'src'), file).split(path.sep).join('/');

const IO_MODULE = /^(node:)?(fs|child_process|net|tls|http|https|http2|os|process|worker_threads)(\/|$)/;

/** The option is the table in eslint.config.js. */
function layerFault({ specifier, target }, context) {
  const [{ order, only, never, pure, separate }] = context.options;
  const [layer, member, ...inMember] = fromSource(context.filename, context).split('/');
  if (!order.includes(layer)) return `Give src/${layer} a place among the layers in eslint.config.js.`;
  if (!target) {
    return pure.includes(layer) && IO_MODULE.test(specifier) && `${layer}/ is pure: I/O comes in as an argument.`;
  }

  const [targetLayer, targetMember] = fromSource(target, context).split('/');
  if (targetLayer === layer) {
    const leavesItsFolder = separate.includes(layer) && inMember.length > 0 && targetMember !== member;
    return (
      leavesItsFolder &&
      `${layer}/${member}/ may not import ${layer}/${targetMember}. Move what they share further down.`
    );
  }
  const allowed =
    only[layer] ?? order.slice(order.indexOf(layer) + 1).filter((other) => !never[layer]?.includes(other));
  // package.json lies outside the layers.
  if (targetLayer === '..' || allowed.includes(targetLayer)) return undefined;
  return `${layer}/ may not import ${targetLayer}/. It may import: ${allowed.join(', ') || 'only itself'}.`;
}

const known = new Map();

/** Kept by the file's time, since an editor's linter outlives many edits. */
function importsOf(file) {
  const changed = fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs;
  if (changed === undefined) return [];
  if (known.get(file)?.changed !== changed) {
    const { importedFiles } = ts.preProcessFile(fs.readFileSync(file, 'utf8'));
    known.set(file, { changed, files: importedFiles.flatMap(({ fileName }) => resolved(fileName, file) ?? []) });
  }
  return known.get(file).files;
}

function circleFault({ target }, context) {
  if (!target) return undefined;
  // Iterating a map also visits what is added to it, so the first route to each file is a shortest one.
  const routes = new Map([[target, [target]]]);
  for (const [file, route] of routes) {
    if (file === context.filename) {
      return `An import circle: ${route.map((step) => fromSource(step, context)).join(' → ')}.`;
    }
    for (const next of importsOf(file)) if (!routes.has(next)) routes.set(next, [...route, next]);
  }
  return undefined;
}

export default { rules: { layers: importRule(layerFault), 'no-circles': importRule(circleFault) } };
