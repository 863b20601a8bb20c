import { cruise, type ICruiseResult, type IForbiddenRuleType } from 'dependency-cruiser';
import { IMPORT_RULES, PAGE_RULES, SOURCE_FOLDERS } from './rules.ts';
import { siblingCircles } from './siblings.ts';

export interface Violation {
  rule: string;
  /** The imports that break it, as in `a.ts → b.ts`. */
  imports: string;
  remedy: string;
}

/** Checks the source folders under `root` against every rule. */
export async function findViolations(root: string): Promise<Violation[]> {
  const source = await cruiseFolders(root, SOURCE_FOLDERS, IMPORT_RULES, { withTypes: true });
  const page = await cruiseFolders(root, ['dashboard'], PAGE_RULES, { withTypes: false });
  return [
    ...brokenRules(source, IMPORT_RULES),
    ...brokenRules(page, PAGE_RULES),
    ...circlesOfFolders(source),
  ];
}

async function cruiseFolders(
  root: string,
  folders: string[],
  forbidden: IForbiddenRuleType[],
  { withTypes }: { withTypes: boolean },
): Promise<ICruiseResult> {
  const { output } = await cruise(
    folders,
    {
      baseDir: root,
      validate: true,
      ruleSet: { forbidden },
      doNotFollow: { path: 'node_modules' },
      tsPreCompilationDeps: withTypes,
      skipAnalysisNotInRules: true,
    },
    { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
    { tsConfig: { options: { verbatimModuleSyntax: true } } },
  );
  return output as ICruiseResult;
}

function brokenRules({ summary }: ICruiseResult, rules: IForbiddenRuleType[]): Violation[] {
  return summary.violations.map(({ rule, from, to, cycle, via }) => ({
    rule: rule.name,
    imports: [from, ...((cycle ?? via)?.map(({ name }) => name) ?? [to])].join(' → '),
    remedy: rules.find(({ name }) => name === rule.name)?.comment ?? '',
  }));
}

function circlesOfFolders({ modules }: ICruiseResult): Violation[] {
  const imports = modules.flatMap(({ source, dependencies }) =>
    dependencies.map(({ resolved }) => ({ from: source, to: resolved })),
  );
  return (
    siblingCircles(imports)
      // A circle whose imports join end to end is one of files, which has its own rule.
      .filter((circle) => circle.some(({ from }, index) => from !== circle.at(index - 1)?.to))
      .map((circle) => ({
        rule: 'no sibling folders import each other',
        imports: circle.map(({ from, to }) => `${from} → ${to}`).join(', and '),
        remedy: 'Decide which builds on the other, and move what the lower one needs into it or beneath it.',
      }))
  );
}
