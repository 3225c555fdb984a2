"""Captions of harmless footage. A picture must fit a category better than it fits any of these."""


def captions(text: str) -> tuple[str, ...]:
    return tuple(caption.strip() for caption in text.split(";"))


#: Scenes of every kind. Categories in words are judged against these too.
EVERYDAY = captions("""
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
""")

_DOINGS = captions("""
    abseiling; air drumming; answering questions; applauding; applying cream; arm wrestling; arranging flowers;
    assembling a computer; baking; balloon blowing; bandaging; bartending; beatboxing; belly dancing; bench pressing;
    bending metal; biking through snow; blowing out candles; bobsledding; bouncing on a trampoline; braiding hair;
    brushing teeth; building a shed; bungee jumping; busking; canoeing; capoeira; carrying a baby; cartwheeling;
    catching a ball; changing a wheel; chopping wood; clapping; clay pottery making; cleaning windows;
    climbing a ladder; climbing a tree; country line dancing; crawling baby; crossing a river; crying;
    cutting a watermelon; dancing ballet; dancing charleston; dancing macarena; deadlifting;
    decorating a christmas tree; digging; dining; diving off a cliff; dodgeball; doing aerobics; doing laundry;
    drawing; dribbling a basketball; drinking beer; driving a tractor; dunking a basketball; eating a burger;
    exercising with a ball; extinguishing a fire; faceplanting; feeding animals; flying a kite; folding clothes;
    frying vegetables; getting a tattoo; giving an award; grooming a dog; gymnastics tumbling; hammer throw;
    headbanging; high jump; hockey stop; hopscotch; hula hooping; hurdling; ice skating; ironing; javelin throw;
    jet skiing; jogging; juggling; juggling fire; juggling a soccer ball; jumping into a pool; kicking a soccer ball;
    kitesurfing; knitting; krumping; laughing; laying bricks; long jump; lunge; making a cake; making the bed;
    massaging a back; mopping the floor; motorcycling; moving furniture; mowing the lawn; opening a present;
    paragliding; parkour; passing an american football; petting a cat; planting trees; playing accordion;
    playing badminton; playing cards; playing cello; playing chess; playing field hockey; playing handball;
    playing a keyboard; playing kickball; playing saxophone; playing squash; playing trombone; pole vault; pull ups;
    pumping a fist; push ups; pushing a cart; riding a bike; riding a mechanical bull; riding a scooter;
    ripping paper; robot dancing; roller skating; rowing; running on a treadmill; sailing; scuba diving;
    shaking the head; sharpening knives; shaving; shooting a basketball; shooting a goal in soccer; shot put;
    shoveling snow; singing; sit ups; skipping rope; skydiving; slacklining; sledding; smoking; sneezing;
    snowboarding; snowmobiling; somersaulting; spinning poi; spray painting; squatting; stretching an arm;
    stretching a leg; surfing a crowd; sweeping the floor; swing dancing; swinging on a swing; tap dancing; texting;
    throwing a ball; tickling; tobogganing; training a dog; trapezing; triple jump; tying a tie; unloading a truck;
    waiting in line; walking the dog; washing dishes; washing hands; water skiing; watering plants; welding;
    whistling; windsurfing; writing; yawning; zumba
""")

_CLOSE_CONTACT = captions("""
    a close-up of a footballer; a footballer walking on the pitch; a football tackle; a goalkeeper diving;
    a player lying on the grass; a referee; athletes in team shirts; players celebrating a goal; a rugby scrum;
    a coach on the touchline; ice hockey players skating; a kendo match; a fencing bout; a karate class;
    a judo lesson; a couple dancing close together; a dancer spinning his partner; ballroom dancers; a dance lesson;
    the legs of dancers; puppies playing; children play fighting; friends joking around; two friends embracing;
    a man comforting a woman; people carrying a heavy load; a man gesturing as he talks; a man rubbing his face;
    two people talking in a dark room; a tense conversation in a film; a man walking through a door;
    a woman looking out of a window
""")

_THINGS = captions("""
    a car engine; a car wheel; a tyre; a car dashboard; a parked motorcycle; a car wash; a petrol station;
    a tow truck; a garage; a car advert; a car drifting; a burnout with tyre smoke; a rally car in dust; a go-kart;
    a monster truck; an ambulance; a police car; a tram; a lorry; an excavator; a crane; a forklift; a road at night;
    a road in the rain; a snowy road; a tunnel; a bridge; a roundabout; headlights; traffic lights;
    an infrared picture; a thermal camera image; a night vision picture; a negative image; a red tinted picture;
    a black and white film; an old damaged film; a pixelated picture; a lens flare; a camera flash; a strobe light;
    a laser show; a disco ball; neon signs; confetti; balloons; coloured powder in the air; petals flying;
    shattering glass in slow motion; paint splashing; ink in water; bubbles; particles; a computer animation;
    a screensaver; a kaleidoscope; a firework display; a firecracker; a roman candle; a flare; fans holding flares;
    a torch; a lighter; a match being struck; a furnace; molten metal; glass blowing; a flambe; a fire breather;
    a hot air balloon; a rocket on its launch pad; a rocket flying; a space shuttle; a jet with a vapour trail;
    a volcano; a geyser; a fountain; chimney smoke; incense smoke; a dust cloud; mist; a storm; a tornado;
    an avalanche; the sun; the moon; stars; a nebula; autumn leaves; grass; rocks; a cave; a river; a lake; a field;
    a garden; a village; a castle; a market stall; a stage; a museum; a library; a hospital; an airport; a staircase;
    a door; a window; a ceiling; a lamp; a clock; a can; a bottle; a cup; fruit; raw meat; a cake; a fishing rod;
    a tripod; a microphone; an umbrella; a broom; a walking stick; a golf club; a flag; a nail gun; a hair trimmer;
    a game controller; a remote control; a rowing machine; a barbell; cables; pipes; gears; a circuit board;
    a sewing machine; a printer; scrap metal; rubbish; a snake; a lion; a monkey; a bear; an elephant; a rabbit;
    a squirrel; a butterfly; a cartoon forest; a cartoon character flying; a fantasy creature; a cartoon robot;
    a busy city street; a fire engine driving through traffic; a bus in city traffic; a motorcycle race
""")

#: With more actions and things. Whatever no caption fits is apt to fit a violent one best.
HARMLESS_SCENES = (*EVERYDAY, *_DOINGS, *_CLOSE_CONTACT, *_THINGS)
