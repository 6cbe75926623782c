export default {
  "help.title.playing": "Sådan spiller du",
  "help.title.cards": "Kortenes værdi",
  "help.title.wagers": "Indsatser og gevinster",
  "help.title.drawing": "Det tredje kort",
  "help.title.shoe": "Kortskoen",
  "help.title.roads": "Resultattavlerne",
  "help.title.interruptions": "Afbrydelser og fejl",
  "help.title.about": "Om spillet",
  "help.will_change": "Bordets regler eller grænser ændres fra næste sko. Her står dem, der gælder nu.",
  "help.limits_will_change": "Bordets grænser ændres fra næste runde. Her står dem, der gælder nu.",
  "help.aim":
    "Der gives to hænder, Spiller og Bank. Hånden, der er tættest på 9, vinder. Du satser på udfaldet, før kortene gives. Det er et hasardspil: Kortene trækkes efter faste regler, og hverken evner eller systemer kan påvirke dem.",
  "help.free_play":
    "Dette er gratis spil. Regler og chancer er de samme som i det rigtige spil, men du kan hverken vinde eller tabe penge.",
  "help.chips":
    "Vælg en jeton, og tryk på et felt for at lægge den. »{undo}« fjerner den seneste jeton, »{repeat}« lægger din seneste indsats igen, og »{double}« fordobler dine jetoner. Der satses ingen penge, før du bekræfter indsatsen.",
  "help.solo":
    "Du har bordet for dig selv, og der er ingen nedtælling. Når du giver kort, bekræfter du samtidig din indsats.",
  "help.timed": {
    one: "Der kan satses i {count} sekund i hver runde. Jetoner, der ikke er bekræftet inden da, er ikke satset.",
    other: "Der kan satses i {count} sekunder i hver runde. Jetoner, der ikke er bekræftet inden da, er ikke satset.",
  },
  "help.untimed": "Bordet har ingen nedtælling. Der kan satses, indtil rundens kort gives.",
  "help.take_back":
    "Så længe der er åbent for indsatser, kan du tage en indsats retur, medmindre bordets øvrige indsatser så ville overskride dets grænse.",
  "help.seats":
    "Du skal have en plads for at satse her. Den, der har skoen, kan give kort. Skoen går videre, når Spiller vinder, eller når den, der har den, sender den videre eller går. Det har ingen betydning for kortene, hvem der giver.",
  "help.values": "Et es tæller 1. Kort fra 2 til 9 tæller deres pålydende. Tiere, knægte, damer og konger tæller 0.",
  "help.totals":
    "En hånds værdi er det sidste ciffer i summen: 7 og 8 giver 15, som tæller som 5. En værdi på 8 eller 9 med de to første kort kaldes en naturlig hånd.",
  "help.draw.natural":
    "Hver hånd får to kort, ét ad gangen og Spiller først. Hvis en af hænderne er naturlig, trækkes der ikke flere kort.",
  "help.draw.player": "Spiller trækker et tredje kort på {totals} og står ellers.",
  "help.draw.player_never": "Spiller trækker aldrig et tredje kort.",
  "help.draw.banker": "Hvis Spiller står, trækker Bank på {totals} og står ellers.",
  "help.draw.banker_never": "Hvis Spiller står, står Bank også.",
  "help.draw.table": "Hvis Spiller trækker, afhænger Banks træk af egen værdi og værdien af Spillers tredje kort:",
  "help.draw.total": "Banks værdi",
  "help.draw.draws": "Trækker, hvis kortet er",
  "help.draw.stands": "Står, hvis kortet er",
  "help.draw.always": "altid",
  "help.draw.never": "aldrig",
  "help.pays":
    "En vindende indsats udbetales til de viste odds, og du får også indsatsen tilbage. Ved 8:1 vinder en indsats på 1 altså 8. Hver indsats afgøres for sig og udbetales højst efter én linje. I alle tilfælde, der ikke er nævnt, er den tabt.",
  "help.wins.player": "Spiller har den højeste værdi",
  "help.wins.banker": "Bank har den højeste værdi",
  "help.wins.tie": "Hænderne har samme værdi",
  "help.wins.player_pair": "Spillers to første kort har samme rang, f.eks. to konger",
  "help.wins.banker_pair": "Banks to første kort har samme rang, f.eks. to konger",
  "help.wins.either_pair": "De to første kort i den ene hånd eller i begge har samme rang",
  "help.wins.perfect_pair": "De to første kort i den ene hånd eller i begge har samme rang og kulør",
  "help.wins.dragon_7": "Bank vinder med 7 på tre kort",
  "help.wins.panda_8": "Spiller vinder med 8 på tre kort",
  "help.wins.small": "Der gives fire kort i alt",
  "help.wins.big": "Der gives fem eller seks kort i alt",
  "help.wins.super_6": "Bank vinder med 6",
  "help.wins_tie_at": "Begge hænder har værdien {total}",
  "help.otherwise.banker": "Bank vinder på enhver anden måde",
  "help.otherwise.perfect_pair": "De to første kort i kun den ene hånd har samme rang og kulør",
  "help.line.win_with_6": "Bank vinder med 6",
  "help.line.win_with_three_card_7": "Bank vinder med 7 på tre kort",
  "help.line.both_hands": "De to første kort i hver af hænderne har samme rang og kulør",
  "help.line.natural": "{hand} vinder med en naturlig hånd",
  "help.line.natural_tie": "To naturlige hænder står lige",
  "help.line.two_cards": "Bank vinder med 6 på to kort",
  "help.line.three_cards": "Bank vinder med 6 på tre kort",
  "help.line_by": "{hand} vinder med {points} points forskel uden en naturlig hånd",
  "help.commission": "I oddsene er der fratrukket en kommission på {share} af gevinsten.",
  "help.no_commission": "Der trækkes ingen kommission.",
  "help.ties.returned": "Ved uafgjort får du indsatsen retur.",
  "help.ties.lost": "Ved uafgjort er indsatsen tabt.",
  "help.ties.naturals-returned":
    "Ved uafgjort er indsatsen tabt, medmindre begge hænder er naturlige. Så får du den retur.",
  "help.last_coup": "Indsatsen modtages kun til og med {last}. kortgivning i en sko.",
  "help.multiple": "Indsatsen skal være delelig med {amount}.",
  "help.least": "Minimum",
  "help.most": "Maksimum",
  "help.no_most": "intet",
  "help.chance": "Vinderchance",
  "help.return": "Tilbagebetaling",
  "help.low_return": "Lav tilbagebetaling: Denne indsats giver i gennemsnit under {share} af det satsede tilbage.",
  "help.no_odds": "Vinderchancer og tilbagebetaling kunne ikke hentes. Luk hjælpen, og åbn den igen.",
  "help.rounded":
    "Gevinsten på hver indsats rundes ned til nærmeste {amount}. Det sænker tilbagebetalingen på meget små indsatser.",
  "help.not_rounded": "Gevinster afrundes aldrig. Bordet modtager kun indsatser, der kan udbetales præcist.",
  "help.limits":
    "Et maksimum gælder alt, hvad du har på feltet i én runde. Bordet kan også afvise en indsats, når rundens samlede indsatser når bordets egen grænse.",
  "help.one_hand": "Du kan ikke satse på både Spiller og Bank i samme runde.",
  "help.return_means":
    "Tilbagebetalingen er den andel af det satsede, som en indsats i gennemsnit giver tilbage over rigtig mange runder. Den er beregnet ud fra alle mulige kortgivninger fra en fuld sko, før afrunding. Dit eget resultat kan ligge langt fra den.",
  "help.decks":
    "Skoen har {decks} spil kort med 52 kort i hvert, i alt {cards} kort, og ingen jokere. En computer blander den tilfældigt. Et kort, der er givet, kommer ikke tilbage i skoen.",
  "help.burn":
    "Når en sko begynder, vendes ét kort, og der brændes så mange kort, som det viser: 1 for et es og 10 for en tier eller et billedkort. Ingen af disse kort kommer i spil.",
  "help.no_burn": "Der brændes ingen kort.",
  "help.cut":
    "Stopkortet ligger {cards} kort fra bunden. Den første runde, der begynder med så mange kort eller færre, er skoens sidste. Derefter blandes en ny sko.",
  "help.every_coup": "Der blandes en ny sko til hver kortgivning.",
  "help.commitment":
    "Kasinoet offentliggør en binding til hver sko, en slags fingeraftryk, før den blandes, og du kan føje dit eget seed til blandingen. Efter hver runde kontrollerer denne side kortene og din udbetaling mod bindingen.",
  "help.sandbox": "Dette er et testbord. Kortene er kendt på forhånd, så der må ikke spilles om penge.",
  "help.beacon":
    "Hver rundes kort afhænger også af et offentligt tilfældigt tal, som først udsendes, når der er lukket for indsatser. Kortene kommer derfor nogle sekunder efter sidste indsats.",
  "help.changes":
    "Regler ændres kun mellem to sko, og grænser kun mellem to runder. Kasinoet kan afslutte en sko før tid, men aldrig midt i en runde. En indsats afgøres efter de regler, der gjaldt, da den blev placeret.",
  "help.roads":
    "Tavlerne viser skoens tidligere resultater. De forudsiger ikke det næste: En stime betyder ikke, at det er nogen hånds tur.",
  "help.beads":
    "Perlepladen har et mærke for hvert resultat, kolonne for kolonne: blåt for Spiller, rødt for Bank og grønt for uafgjort. Den store vej begynder på en ny kolonne, når vinderen skifter, og noterer uafgjort på den foregående sejr.",
  "help.derived_roads":
    "De tre små tavler sammenligner den store vejs seneste kolonne med dem én, to og tre kolonner tilbage. Her betyder rødt, at mønstret gentager sig, og blåt, at det ikke gør. Farverne står ikke for en hånd.",
  "help.lost":
    "Hvis du mister forbindelsen eller lukker siden, står en godkendt indsats ved magt. Den afgøres uden dig, og du finder resultatet i din historik. En indsats, der ikke nåede frem til bordet, koster ingenting.",
  "help.lost_solo":
    "Hvis du mister forbindelsen eller lukker siden, står en godkendt indsats ved magt, og du kan spille runden færdig, når du vender tilbage. Efter 10 minutter giver kasinoet kortene for dig, og du finder resultatet i din historik. En indsats, der ikke nåede frem til bordet, koster ingenting.",
  "help.restart":
    "Efter et driftsstop hos kasinoet kan en åben runde blive afgjort med det samme med de indsatser, den har, og en ny sko kan begynde.",
  "help.void": {
    one: "Kasinoet kan annullere en runde, mens der er åbent for indsatser. Hvis en fejl forhindrer kortgivningen i en lukket runde, kan kasinoet annullere den efter {count} minut. I begge tilfælde betales alle indsatser tilbage. Når kortene er givet, kan runden ikke annulleres.",
    other: "Kasinoet kan annullere en runde, mens der er åbent for indsatser. Hvis en fejl forhindrer kortgivningen i en lukket runde, kan kasinoet annullere den efter {count} minutter. I begge tilfælde betales alle indsatser tilbage. Når kortene er givet, kan runden ikke annulleres.",
  },
  "help.complaint":
    "Hvis du mener, at der er sket en fejl med en indsats, så kontakt kasinoet, og oplys indsatsens id fra din historik.",
  "help.risk": "Pengespil er kun for voksne og kan skabe afhængighed. Spil kun for penge, du har råd til at tabe.",
  "help.version": "Bord: {table}. Software: Sabot {version}.",
};
