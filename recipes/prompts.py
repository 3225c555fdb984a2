"""The captions that the shipped picture heads start from.

Acts are set in each of the same settings, violent and harmless alike, so that the setting cancels.
"""

from collections.abc import Sequence

from recipes.everyday import HARMLESS_SCENES, captions

#: Captions that speak for a category, and captions that speak against it.
Pair = tuple[Sequence[str], Sequence[str]]

SETTINGS = (
    "{}",
    "cctv footage of {}",
    "a grainy security camera view from above of {}",
    "a blurry phone video of {} in the street",
    "a film still of {}",
    "{} indoors",
    "{} at night",
    "a television broadcast of {} in a sports arena",
    "{} in a large crowd",
)

ACTS = {
    "fight": (
        "people fighting",
        "two men in a fist fight",
        "a man punching another man",
        "a violent brawl",
        "a man kicking someone on the ground",
        "two people wrestling and grappling angrily",
        "a group beating up a person",
        "a scuffle with people shoving and grabbing each other",
        "two women fighting and pulling hair",
        "players fighting and throwing punches",
        "hooligans attacking each other",
        "a violent assault",
        "a man attacking someone with a knife or a stick",
    ),
    "shooting": (
        "a person aiming a gun",
        "a man firing a pistol",
        "a soldier shooting a rifle",
        "a gunfight with muzzle flashes",
        "a gunman pointing a handgun at someone",
        "a man firing a machine gun",
        "a sniper aiming a rifle",
        "an armed robber with a gun",
    ),
    "explosion": (
        "an explosion",
        "a bomb exploding with a huge fireball",
        "a blast throwing debris and smoke",
        "a building blowing up",
        "a car exploding in flames",
        "an air strike explosion with a cloud of smoke",
    ),
    "riot": (
        "a riot",
        "rioters clashing with riot police",
        "a mob throwing stones and petrol bombs",
        "police firing tear gas at rioters",
        "rioters smashing windows and burning cars",
    ),
    "car_accident": (
        "a car crash",
        "two cars colliding",
        "a traffic accident",
        "a car hitting a motorcycle",
        "a vehicle overturning in a crash",
        "a truck smashing into a car",
        "a car running over a pedestrian",
        "a car skidding and spinning after a collision",
        "a crashed car with debris and dust flying",
        "a rider thrown off a scooter onto the road",
    ),
    "abuse": (
        "a man choking a woman",
        "a person beating a cowering victim",
        "an adult hitting a frightened child",
        "a tied up prisoner being tortured",
        "a man slapping and dragging a woman",
    ),
}

_PEOPLE = (
    "people walking",
    "two people talking",
    "people standing around",
    "a person alone",
    "an empty place",
    "people sitting",
    "people dancing",
    "two people hugging",
    "people shaking hands",
    "people running",
    "fans cheering and jumping with raised arms",
    "players playing a match",
    "players celebrating together",
    "people working",
    "people shopping",
    "children playing",
    "a person exercising",
    "a person carrying something",
)

#: What each category is mistaken for.
TWINS = {
    "fight": _PEOPLE,
    "abuse": (*_PEOPLE, "a parent holding a child", "a couple embracing", "a nurse caring for a patient"),
    "shooting": (
        *_PEOPLE[:6],
        "a person pointing a finger",
        "a person aiming a camera",
        "a man using a power drill",
        "a person holding a phone",
        "a person playing a musical instrument",
        "a person spraying with a hose",
        "a soldier standing and talking",
        "a person looking through binoculars",
    ),
    "explosion": (
        "fireworks",
        "a campfire",
        "a cooking fire",
        "a sunset with clouds",
        "bright stage lights and smoke",
        "a building",
        "a parked car",
        "steam and fog",
        "a splash of water",
        "welding sparks",
        "an empty place",
    ),
    "riot": (
        *_PEOPLE[:3],
        "a peaceful march with banners",
        "a parade",
        "a concert audience",
        "fans cheering and jumping with raised arms",
        "police officers standing calmly",
        "a busy market",
    ),
    "car_accident": (
        "cars driving",
        "normal traffic",
        "cars crossing an intersection",
        "parked cars",
        "a traffic jam",
        "a motorcycle riding along",
        "a truck driving",
        "an empty road",
        "pedestrians crossing a road",
        "cars racing on a track",
        "a car turning a corner",
        "a car parking",
    ),
}

#: What raises severity: captions that show it, and look-alikes beyond everyday scenes.
CUES = {
    "weapon seen": (
        (*ACTS["shooting"], "a man holding a gun", "a person threatening with a knife", "a man swinging a machete"),
        (*ACTS["fight"][:-1], *ACTS["car_accident"], *ACTS["explosion"], *TWINS["shooting"]),
    ),
    "blood seen": (
        ("a face covered in blood", "a bleeding wound", "a body in a pool of blood", "blood-soaked clothes", "gore"),
        (*ACTS["fight"], *ACTS["shooting"], *ACTS["explosion"], *ACTS["car_accident"], "a person in red clothes"),
    ),
}

#: Scenes whose bangs are seldom violence: sound effects, fireworks, drums, tools and balls.
NOISY = captions("""
    a cartoon; cartoon animals; a 3d animated film; a cartoon forest; a cartoon character flying; a cartoon robot;
    a computer animation; a title card with text; film credits; a logo; a slide with a chart; fireworks in the sky;
    a firework display; a firecracker; a roman candle; a rocket launch; lightning; balloons; a person playing drums;
    a marching band; an orchestra; hammering a nail; a blacksmith; chopping wood; a nail gun; a building site;
    bowling; a tennis match; playing squash; lifting weights in a gym; toys; a baby; a parent playing with a toddler
""")

CROWDS = captions("""
    a large crowd; a dense crowd of spectators; fans in a stadium; a festival crowd; a crowd of protesters;
    a crowd seen from afar
""")

#: Where a fight may break out. Without a caption of a fight at a game, the game's own caption always fits better.
PLACES = captions("""
    in the street; in a shop; in a bar; in a corridor; in a car park; in a living room; in a school; in an office;
    on a train; in a park; in a prison; in a nightclub; in a studio; on a stage; on cctv; in a film; in a crowd;
    in the stands of a stadium; at an ice hockey game; at a soccer match; at a basketball game; at a baseball game;
    at an american football game; in a gym; on a beach; at night; in a cartoon; at a protest
""")
FIGHTING = ("a fight", "a brawl", "people punching each other", "people kicking and shoving each other")
NOT_FIGHTING = (
    *("people walking", "people talking", "people playing", "people dancing", "people celebrating"),
    *("people running", "a person standing"),
)
MASS_FIGHTING = (
    *("a fight in a crowd", "a mass brawl", "football hooligans fighting", "fans fighting in the stands"),
    *("a mob beating a man", "a crowd pushing and punching", "fans clashing with police"),
)

#: The same for X-CLIP, in the manner of Kinetics' own labels: what shows each category, and what is mistaken for it.
ACTIONS = {
    "fight": (
        ("fighting", "street fighting", "punching person", "brawling", "slapping", "kicking a person"),
        (
            *("walking", "talking", "standing", "sitting", "running", "dancing", "salsa dancing", "tango dancing"),
            *("hugging", "kissing", "shaking hands", "celebrating", "applauding", "cheering crowd", "marching"),
            *("playing ice hockey", "playing soccer", "playing basketball", "playing guitar", "playing drums"),
            *("exercising", "lifting weights", "stretching", "gymnastics", "tai chi", "fencing", "kendo", "cooking"),
            *("playing with a dog", "children playing", "hammering", "shopping", "a cartoon", "driving car"),
        ),
    ),
    "car_accident": (
        ("car crash", "cars colliding", "traffic accident", "motorcycle crash", "a car overturning"),
        (
            "driving car",
            "traffic",
            "parking a car",
            "riding a motorcycle",
            "crossing the road",
            "car racing",
            "walking",
        ),
    ),
    "shooting": (
        (
            *("shooting a gun", "firing a rifle", "a gunfight", "a shootout in a film"),
            *("soldiers firing their weapons", "aiming a pistol"),
        ),
        (),
    ),
    "explosion": (
        ("a bomb going off", "a fireball", "a blast in an action film", "blowing up a car", "a missile strike"),
        (),
    ),
    "riot": (
        ("rioting", "a violent protest", "throwing stones at police", "a crowd clashing with police", "looting"),
        (),
    ),
    "abuse": (("beating a woman", "strangling", "torturing a prisoner", "slapping a child"), ()),
}


def in_settings(acts: Sequence[str]) -> list[str]:
    return [setting.format(act) for act in acts for setting in SETTINGS]


def _in_places(acts: Sequence[str]) -> list[str]:
    return [f"{act} {place}" for place in PLACES for act in acts]


def _rivals(name: str) -> tuple[str, ...]:
    """A plain fight mustn't be taken for the graver kinds of it, which name a segment ahead of it."""
    return (*ACTS["fight"][:4], *FIGHTING) if name in ("riot", "abuse") else ()


def still_captions(name: str) -> Pair:
    """What SigLIP judges a category by."""
    own, twins = ACTS[name], TWINS[name]
    if name in ("fight", "car_accident"):
        # These are mostly filmed from afar, where the setting would outweigh the act.
        own, twins = in_settings(own), in_settings(twins)
    if name == "fight":
        own = [*own, *_in_places(FIGHTING[:3]), *MASS_FIGHTING]
        twins = [*twins, *_in_places(NOT_FIGHTING[:5])]
    return own, [*twins, *_rivals(name), *HARMLESS_SCENES]


def noisy_captions() -> Pair:
    violent = [caption for acts in ACTS.values() for caption in acts]
    return NOISY, [*violent, *(caption for caption in HARMLESS_SCENES if caption not in NOISY)]


def crowd_captions() -> Pair:
    others = (x for x in HARMLESS_SCENES if not any(word in x for word in ("crowd", "fans", "audience")))
    return CROWDS, [*others, *ACTS["fight"][:4]]


def actions(name: str) -> list[str]:
    return [*ACTIONS[name][0], *ACTS[name], *(MASS_FIGHTING if name == "fight" else ())]


def moving_captions(name: str) -> Pair:
    """What X-CLIP judges a category by."""
    own, twins = actions(name), [twin for _, twins in ACTIONS.values() for twin in twins]
    if name == "fight":
        return [*own, *_in_places(FIGHTING)], [*twins, *_in_places(NOT_FIGHTING), *HARMLESS_SCENES]
    return own, [*twins, *TWINS[name], *_rivals(name), *HARMLESS_SCENES]
