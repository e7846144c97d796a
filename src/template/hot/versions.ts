/** Each version of HOT, with the release whose name may stand for it. */
export const VERSIONS: Readonly<Record<string, string | undefined>> = {
  '2013-05-23': undefined,
  '2014-10-16': undefined,
  '2015-04-30': undefined,
  '2015-10-15': undefined,
  '2016-04-08': undefined,
  '2016-10-14': 'newton',
  '2017-02-24': 'ocata',
  '2017-09-01': 'pike',
  '2018-03-02': 'queens',
  '2018-08-31': 'rocky',
  '2021-04-16': 'wallaby',
}

export const WITH_CONDITIONS = '2016-10-14'

export function versionNamed(name: string | undefined): string | undefined {
  return name && Object.keys(VERSIONS).find((version) => version === name || VERSIONS[version] === name)
}

const LIFETIMES: readonly (readonly [names: string, since: string, removedIn?: string])[] = [
  ['get_attr get_file get_param get_resource list_join resource_facade str_replace', '2013-05-23'],
  [
    'Fn::Base64 Fn::GetAZs Fn::Join Fn::MemberListToMap Fn::Replace Fn::ResourceFacade Fn::Split Ref',
    '2013-05-23',
    '2014-10-16',
  ],
  ['Fn::Select', '2013-05-23', '2015-10-15'],
  ['digest repeat', '2015-04-30'],
  ['str_split', '2015-10-15'],
  ['map_merge', '2016-04-08'],
  ['if map_replace yaql', '2016-10-14'],
  ['filter str_replace_strict', '2017-02-24'],
  ['contains list_concat list_concat_unique make_url str_replace_vstrict', '2017-09-01'],
]

/** Whether a version has each function or has dropped it. A later function's name is a key like any other. */
export function functionsOf(version: string): Map<string, 'present' | 'removed'> {
  return new Map(
    LIFETIMES.filter(([, since]) => since <= version).flatMap(([names, , removedIn]) =>
      names.split(' ').map((name) => [name, removedIn && removedIn <= version ? 'removed' : 'present'] as const),
    ),
  )
}
