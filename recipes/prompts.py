"""The captions that the shipped picture heads start from.

Acts are set in each of the same settings, violent and harmless alike, so that the setting cancels.
"""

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

#: Harmless footage of every kind. A picture must fit a category better than it fits any of these.
_EVERYDAY = """
    a close-up of a face; a man talking to the camera; a woman talking to the camera; a news presenter; an interview;
    a lecture; a meeting in an office; a classroom; a video call; a person shouting; a person crying; people laughing;
    a couple arguing; a couple kissing; a wedding; a birthday party; a family dinner; a baby; a baby crying;
    a parent playing with a toddler; children in a playground; a pillow fight; a person sleeping; a person eating;
    a person drinking; a person using a computer; a person reading; hands close up; a make-up tutorial; a haircut;
    a massage; a doctor examining a patient; a dentist at work; a person using sign language; a person waving;
    a couple dancing tango; a salsa dance; a ballet; street dancers; a breakdancer; a dance class; a nightclub;
    cheerleaders; acrobats in a circus; actors on a stage; a singer with a microphone; a rock concert; an orchestra;
    a person playing the guitar; a person playing drums; a person playing the violin; a person playing the piano;
    a person playing a trumpet; a person playing a flute; a marching band; an audience clapping; a choir;
    a football match; a rugby match; an american football game; a basketball game; an ice hockey game; a tennis match;
    a volleyball game; a baseball game; a cricket match; a game of golf; table tennis; a game of pool; bowling; darts;
    gymnastics; a yoga class; lifting weights in a gym; an aerobics class; tai chi in a park; a marathon; swimming;
    cycling; skateboarding; skiing; figure skating; surfing; rock climbing; horse riding; fishing with a rod; archery;
    a team huddle; fans in a stadium; a festival crowd; a crowded railway station; a queue; a religious procession;
    a shop counter; a supermarket aisle; a restaurant; a bar; a corridor; a lift; a car park; a warehouse; a factory;
    a living room; a bedroom; a kitchen; a bathroom; a workshop; a laboratory; a church interior; a building site;
    cooking in a pan; chopping vegetables with a knife; a butcher cutting meat; a barbecue; a gas stove;
    food on a plate; tomato sauce; red paint; a candle; a fireplace; a bonfire; fireworks in the sky; a sparkler;
    a rocket launch; hammering a nail; sawing wood; a chainsaw cutting a tree; an angle grinder throwing sparks;
    a blacksmith; a hair dryer; a glue gun; a paint sprayer; a toy water pistol; a photographer; a telescope;
    a mechanic repairing a car; gardening; cleaning the floor; a machine; a robot; an engine; tools on a table;
    a product on a table; toys; a board game; a dog; dogs playing; a cat; birds; horses; farm animals; wild animals;
    fish under water; insects; flowers; a forest; mountains; a beach; waves; a waterfall; clouds in the sky; a sunset;
    rain; lightning; snow; a desert; space; a city skyline; a tower; old ruins; a street with pedestrians; a motorway;
    a dashcam view of a road; a car interior; a sports car; a racing car; a tractor; a bus; a train; a steam engine;
    an aeroplane; a helicopter; a boat; a fire engine; a cartoon; cartoon animals; an anime character;
    a 3d animated film; a colourful video game; a puppet show; a person in a costume; a science fiction set;
    a painting; a statue; a title card with text; film credits; a logo; a slide with a chart; a computer screen;
    a map; a black screen; a white screen; a plain colour; a test pattern; static noise; abstract shapes;
    a dark blurry picture; motion blur; bright lights; a wall; a floor
"""
EVERYDAY = tuple(caption.strip() for caption in _EVERYDAY.split(";"))

#: What raises severity: captions that show it, and look-alikes beyond `EVERYDAY`.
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

#: The same for X-CLIP, in the manner of Kinetics' own labels: what shows each category, and what is mistaken for it.
ACTIONS = {
    "fight": (
        ("fighting", "street fighting", "punching person", "brawling", "slapping", "headbutting", "kicking a person"),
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
}
