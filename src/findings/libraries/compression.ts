/** Data is compressed, or expanded, while the computation waits. */
import { baseName } from '../../model/wording.js';
import { type Language, languageOf } from '../language.js';
import type { Rule } from '../rule.js';
import { weighWaste } from '../waste.js';
import { claimOf, describeWaste, directionAt, pathAt, wastesOf } from './shared.js';

const AFTERWARDS = 'If the files must be small, compress them after the job';

/** `through` is the module that the user's line called. */
function adviseWriting(through: string, language: Language | null): string {
  if (language === 'Python')
    return `Write the data as it is: with \`savez\` for \`savez_compressed\`, \`open\` for \`gzip.open\`, and no \`compression=\` or \`zlib=\`. ${AFTERWARDS}.`;
  if (language === null)
    return `Turn compression off in the program's settings, or choose its lowest level. ${AFTERWARDS}.`;
  if (/netcdf/.test(through)) {
    const setting =
      language === 'Fortran' ? '`nf90_def_var_deflate` or `deflate_level=`' : '`nc_def_var_deflate`';
    return `Define the variables without ${setting}. ${AFTERWARDS}, with \`nccopy -d1 -s\`.`;
  }
  if (/hdf5/.test(through)) {
    const setting = language === 'Fortran' ? 'h5pset_deflate_f' : 'H5Pset_deflate';
    return `Create the datasets without \`${setting}\` or other filters. ${AFTERWARDS}, with \`h5repack -f SHUF -f GZIP=1\`.`;
  }
  return `Write the data as it is. ${AFTERWARDS}; or use the lowest level, or a faster method such as LZ4, which gains less.`;
}

function adviseReading(through: string): string {
  const again = 'If it is read more than once, keep it in memory';
  if (!/netcdf|hdf5/.test(through)) return `Expand the input once, before the job. ${again}.`;
  const [tool, cache] = /netcdf/.test(through)
    ? ['nccopy -d0', 'nc_set_var_chunk_cache']
    : ['h5repack -f NONE', 'H5Pset_chunk_cache'];
  return `Expand the input once, with \`${tool}\`. A chunk is expanded again for each read unless it is cached, so read whole chunks, or enlarge the cache with \`${cache}\`.`;
}

export const compression: Rule<'compression'> = (facts) => {
  const waste = weighWaste(
    facts,
    wastesOf(facts, 'compression', () => 1),
  );
  if (waste === null) return [];
  const [site] = waste.sites;
  const isReading = directionAt(site) === 'reading';
  const { through, compressor, inPython } = site.rows[0].use;
  const path = pathAt(facts, waste);
  const data = path?.startsWith('/') ? baseName(path) : 'data';
  const doing = `${isReading ? 'expanding' : 'compressing'} ${data}${compressor && ` with ${compressor}`}`;
  return [
    {
      id: 'compression',
      title: isReading ? 'Compressed input is expanded' : 'Output is compressed',
      evidence: [
        ...describeWaste(waste, () => doing),
        'The gain is a ceiling: larger files take longer on a slow file system.',
      ].join('\n'),
      fix: isReading
        ? adviseReading(through)
        : adviseWriting(through, inPython ? 'Python' : languageOf(site.location)),
      ...claimOf(waste),
    },
  ];
};
